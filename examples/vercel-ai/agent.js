// An agent on the Vercel AI SDK whose prompt, skills and tool policy come from Skillgraph.
//   SKILLGRAPH_TOKEN=... node agent.js "I want my money back"
import { generateText, isStepCount, jsonSchema, tool } from 'ai';
import { Skillgraph } from 'skillgraph/client';
import { scriptedModel } from './scripted-model.js';

const message = process.argv[2] ?? 'My order arrived broken, and I want a refund.';

// Implementations of the agent's tools, by name. Only those that the agent lists are offered.
const functions = {
  'lookup-order': ({ id }) => ({ id, status: 'delivered', total: '49.00 EUR' }),
};

const run = await new Skillgraph().startRun({ message });
run.on('policy_violation', ({ toolName, reason }) => console.warn(`denied ${toolName}: ${reason}`));

const tools = {};

/** Loading a skill can change the tools and the model, so each step reads them from `run`. */
function prepareStep() {
  const availableTools = run.tools(functions);
  for (const { name, description, inputSchema, execute } of availableTools) {
    tools[name] = tool({ description, inputSchema: jsonSchema(inputSchema), execute });
  }
  const model = process.env.AI_GATEWAY_API_KEY
    ? (process.env.MODEL ?? `${run.provider}/${run.model}`)
    : scriptedModel;
  return { model, activeTools: availableTools.map(({ name }) => name) };
}

try {
  const { text, steps } = await generateText({
    ...prepareStep(),
    prepareStep,
    tools,
    instructions: run.prompt,
    prompt: message,
    stopWhen: isStepCount(8),
  });
  for (const { toolName, input } of steps.flatMap((step) => step.toolCalls)) {
    console.log(`> ${toolName} ${JSON.stringify(input)}`);
  }
  console.log(text);
  await run.finish();
} catch (error) {
  await run.finish('FAILURE');
  throw error;
}
