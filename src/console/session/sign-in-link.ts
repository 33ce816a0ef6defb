import { getErrorMessage } from '../../common/errors.ts';
import { createConnection } from '../api/request.ts';
import { formatSentence } from '../text/format.ts';
import { signIn } from './credential.ts';

const SIGN_IN_HASH_PREFIX = '#sign-in=';

/**
 * Signs in with the one-time code in the URL fragment, if any. Returns an error message on
 * failure.
 */
export async function redeemSignInLink(): Promise<string | undefined> {
  if (!location.hash.startsWith(SIGN_IN_HASH_PREFIX)) return undefined;
  const body = JSON.stringify({ code: location.hash.slice(SIGN_IN_HASH_PREFIX.length) });
  history.replaceState(null, '', location.pathname + location.search);
  try {
    const response = await createConnection('', null).fetchOrThrow('/console/sign-in', {
      method: 'POST',
      body,
    });
    const responseBody: { token: string } = await response.json();
    signIn(responseBody.token);
    return undefined;
  } catch (error) {
    return formatSentence(getErrorMessage(error));
  }
}
