import { useMutation, useQuery } from '@tanstack/react-query';
import { graphql } from 'cm6-graphql';
import {
  buildClientSchema,
  type GraphQLSchema,
  getIntrospectionQuery,
  type IntrospectionQuery,
} from 'graphql';
import { Braces, Play } from 'lucide-react';
import { useMemo } from 'react';
import { refreshQueries } from '../api/queries.ts';
import { postForJson, postForResponse } from '../api/request.ts';
import { Button } from '../controls/button.tsx';
import { MODIFIER_KEY_LABEL, useShortcut } from '../controls/hooks.ts';
import { Page, ScrollArea } from '../controls/page.tsx';
import { usePersistentDraft } from '../controls/persistent-draft.ts';
import { EmptyState, ErrorNotice, QueryResult } from '../controls/status.tsx';
import { useSearchParams } from '../shell/urls.ts';
import { CodeBlock } from '../text/code-block.tsx';
import { CodeEditor } from '../text/code-editor.tsx';
import { TypeReference } from './type-reference.tsx';

const EXAMPLE_OPERATION = `# Ctrl+Space completes a field.
query {
  searchSkills(query: "refund", first: 3) {
    score
    skill {
      path
      description
    }
  }
}
`;
const PLAIN_TEXT_LANGUAGE: [] = [];

function buildRequestBody(query: string, variables?: unknown): Blob {
  return new Blob([JSON.stringify({ query, variables })], { type: 'application/json' });
}

async function loadSchema(): Promise<GraphQLSchema> {
  const { data } = await postForJson<{ data: IntrospectionQuery }>(
    '/graphql',
    buildRequestBody(getIntrospectionQuery()),
  );
  return buildClientSchema(data);
}

function parseVariables(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch (cause) {
    throw new Error('the variables are not valid JSON; write them as {"name": "value"}', { cause });
  }
}

export default function ExplorerView() {
  const query = useQuery({ queryKey: ['schema'], queryFn: loadSchema, staleTime: 'static' });
  return <QueryResult query={query}>{(schema) => <Explorer schema={schema} />}</QueryResult>;
}

function Explorer({ schema }: { schema: GraphQLSchema }) {
  const [{ type }, updateParams] = useSearchParams();
  const [query = EXAMPLE_OPERATION, setQuery] = usePersistentDraft<string>('query');
  const [variables = '', setVariables] = usePersistentDraft<string>('variables');
  const language = useMemo(() => graphql(schema), [schema]);
  const mutation = useMutation({
    async mutationFn() {
      const response = await postForResponse(
        '/graphql',
        buildRequestBody(query, parseVariables(variables)),
      );
      return JSON.stringify(await response.json(), null, 2);
    },
    onMutate: () => updateParams({ type: '' }),
    onSuccess: () => void refreshQueries(),
  });
  useShortcut('mod+Enter', () => mutation.isPending || mutation.mutate());
  const actions = (
    <>
      <Button icon={Braces} onClick={() => updateParams({ type: type ? '' : 'Query' })}>
        {type ? 'Response' : 'Schema'}
      </Button>
      <Button
        variant="primary"
        icon={Play}
        disabled={mutation.isPending}
        onClick={() => mutation.mutate()}
      >
        Run
      </Button>
    </>
  );
  return (
    <Page title="GraphQL explorer" actions={actions} fullHeight>
      <div className="split-view">
        <div className="pane">
          <h2 className="pane-header row">Operation</h2>
          <CodeEditor
            label="Operation"
            language={language}
            value={query}
            onValueChange={setQuery}
          />
          <h2 className="pane-header row">Variables</h2>
          <CodeEditor
            label="Variables"
            placeholderText="{}"
            language={PLAIN_TEXT_LANGUAGE}
            value={variables}
            onValueChange={setVariables}
          />
        </div>
        <div className="pane preview">
          <ScrollArea key={type} className="page-body">
            <div className="content stack">
              <ErrorNotice error={mutation.error} />
              {type && <TypeReference schema={schema} name={type} />}
              {!type && mutation.data && <CodeBlock title="Response" text={mutation.data} />}
              {!type && mutation.isIdle && (
                <EmptyState icon={Play} title={`Press ${MODIFIER_KEY_LABEL} Enter to run it`}>
                  It runs with your own permissions, and a mutation changes real data.
                </EmptyState>
              )}
            </div>
          </ScrollArea>
        </div>
      </div>
    </Page>
  );
}
