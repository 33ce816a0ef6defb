/**
 * Settles as `promise` does, unless `timeoutMs` passes first. It then settles with what
 * `onTimeout` returns or throws. The work behind `promise` is not cancelled.
 */
export function withTimeout<Result, Fallback>(
  promise: PromiseLike<Result>,
  timeoutMs: number,
  onTimeout: () => Fallback,
): Promise<Result | Fallback> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(Promise.try(onTimeout)), timeoutMs);
    Promise.resolve(promise)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
