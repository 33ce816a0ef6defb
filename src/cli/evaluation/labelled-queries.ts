import { z } from 'zod';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';

const labelledQuerySchema = z.object({
  query: z.string(),
  relevant: z.array(z.string()),
  label: z.string().optional(),
});

/** A query and its relevant skills. An empty `relevant` marks an off-topic query. */
export type LabelledQuery = z.infer<typeof labelledQuerySchema>;

const EXAMPLE_LINE = '{"query": "my parcel is late", "relevant": ["shipping-delay"]}';

/** Parses `text` as JSON Lines. Throws at the first invalid line, citing `file`. */
export function parseLabelledQueries(text: string, file: string): LabelledQuery[] {
  const queries = text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (line.trim() === '') return [];
    try {
      return labelledQuerySchema.parse(JSON.parse(line));
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      const cause = issue
        ? `${issue.path.join('.') || 'line'}: ${issue.message}`
        : getErrorMessage(error);
      const message = `${file}:${index + 1}: ${cause}; write lines like ${EXAMPLE_LINE}`;
      throw new ApplicationError('BAD_INPUT', message);
    }
  });
  if (queries.length === 0) {
    const message = `${file} contains no queries; write lines like ${EXAMPLE_LINE}`;
    throw new ApplicationError('BAD_INPUT', message);
  }
  return queries;
}
