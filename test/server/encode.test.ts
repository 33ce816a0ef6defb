import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeResult } from '../../src/server/graphql/encode-result.ts';

test('a result is encoded as JSON.stringify would, also from the cache', async () => {
  const longText = fc.string({ unit: 'binary', minLength: 1 }).map((text) => text.repeat(400));
  const fields = fc.dictionary(
    fc.string({ unit: 'binary' }),
    fc.oneof(longText, fc.jsonValue(), fc.constant(undefined)),
  );
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fields), (data) => {
      const encodeAndDecode = () => Buffer.from(encodeResult({ data }), 'latin1').toString();
      expect([encodeAndDecode(), encodeAndDecode()]).toEqual(
        Array(2).fill(JSON.stringify({ data })),
      );
    }),
    { seed: 1, numRuns: 60 },
  );
});
