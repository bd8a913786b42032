const COMPLAINT = /error\b|\bfail|\bnot ok\b|not found|no such|cannot|denied|panic|exception/i;

/** The line of a failed command's output that is likeliest to name the cause. */
export function complaintIn(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim());
  return (
    // In TAP, `error: |-` only opens a block.
    lines.find((line) => /error( ?\[\w+\])?:(?! \|)/i.test(line)) ??
    lines.find((line) => COMPLAINT.test(line)) ??
    lines[0] ??
    ''
  );
}
