/** An error or a warning at one line of a user's file. */
export interface Diagnostic {
  severity: 'error' | 'warning';
  file: string;
  line: number;
  /** Formatted as `cause; hint`. */
  message: string;
}

export function formatDiagnostic({ file, line, message }: Diagnostic): string {
  return `${file}:${line}: ${message}`;
}

export function createErrorDiagnostic(file: string, line: number, message: string): Diagnostic {
  return { severity: 'error', file, line, message };
}

export function createWarningDiagnostic(file: string, line: number, message: string): Diagnostic {
  return { severity: 'warning', file, line, message };
}

export function isErrorDiagnostic({ severity }: Diagnostic): boolean {
  return severity === 'error';
}

/** Prefixes the file of `diagnostic` with `sourceId`, for a report that covers several sources. */
export function prefixDiagnosticPath(sourceId: string, diagnostic: Diagnostic): Diagnostic {
  const { file } = diagnostic;
  return { ...diagnostic, file: file === '.' ? sourceId : `${sourceId}/${file}` };
}
