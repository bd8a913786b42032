/** How Anthropic, Gemini, vLLM and its kin, llama.cpp, OpenAI's allowance and the embedded model name their limit. */
const STATED =
  /> (\d+) maximum|tokens allowed \((\d+)\)|maximum context length is (\d+)|context size \((\d+) tokens|\bLimit (\d+), Requested|window of (\d+) tokens/;

/** The window that the message of an overflow names, if it names one. */
export function statedWindow(message: string): number | undefined {
  return Number(STATED.exec(message)?.slice(1).find(Boolean)) || undefined;
}
