import { ApplicationError } from '../common/errors.ts';

const MAX_LABEL_LENGTH = 200;

/** Throws `BAD_INPUT` if the `label` of a token or feed is too long. */
export function validateLabel(label: string | undefined): void {
  const length = label?.length ?? 0;
  if (length <= MAX_LABEL_LENGTH) return;
  const cause = `label has ${length} characters, which is over the limit of ${MAX_LABEL_LENGTH}`;
  throw new ApplicationError('BAD_INPUT', `${cause}; shorten it`);
}
