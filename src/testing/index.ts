export type { Script, ScriptedCall, ScriptedReply } from './script.ts';
export {
  type ScriptedModel,
  type ScriptedModelOptions,
  type ScriptedModelReply,
  scriptedModel,
} from './scripted-model.ts';
export {
  type RecordedRequest,
  type ScriptedServer,
  type ScriptedServerOptions,
  type ScriptedServerReply,
  startScriptedServer,
} from './scripted-server.ts';
