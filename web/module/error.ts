export type ErrorCode =
  | "invalid_argument"
  | "unsupported"
  | "limit_exceeded"
  | "no_adapter"
  | "shader"
  | "out_of_memory"
  | "device_lost"
  | "io"
  | "model"
  | "internal";

/** What every call rejects with, unless it is cancelled. */
export class WindrowError extends Error {
  override name = "WindrowError";

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
