// The library. Whatever is exported here is supported in every later release, so the list stays short.
// Members that are marked internal are left out of the published types, and are no part of that promise.
export { type Agent, createAgent } from './agent/create-agent.ts';
export type { AgentEvent, RunResult } from './agent/events/event-schema.ts';
export type { AgentOptions } from './agent/options.ts';
export type { Environment } from './core/environment.ts';
export type { Answer, Question } from './core/guard.ts';
export type { Model } from './core/model.ts';
export type { Outcome } from './core/outcome.ts';
export type { Tool } from './core/tool.ts';
export { localEnvironment } from './environments/local.ts';
export { fromAiSdk } from './models/ai-sdk.ts';
export { createModel } from './models/create-model.ts';
export { defineTool } from './tools/define-tool.ts';
export type { AgentResult, Flow, Workflow } from './workflows/flow.ts';
export { graph } from './workflows/graph.ts';
