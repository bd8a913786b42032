/** A fault that its message explains in full, cause and next step: it is shown without a stack trace. */
export class PawlError extends Error {
  override name = 'PawlError';
  /** `usage`: bad flags, options or settings. `environment`: the disk, the network or a program failed. */
  readonly kind: 'usage' | 'environment';

  constructor(kind: PawlError['kind'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export const usageError = (message: string) => new PawlError('usage', message);

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  if (typeof message === 'string') return message;
  try {
    return typeof error === 'object' ? JSON.stringify(error) : String(error);
  } catch {
    return 'an error with no message';
  }
}

/** The system's code for an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** Undefined in place of an error, for a look at something that may be missing or unreadable. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const isMissing = (error: unknown) => codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';

export const isDiskFull = (error: unknown) => ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '');
