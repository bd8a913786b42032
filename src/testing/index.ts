export { type ScriptedModel, type ScriptedModelReply, scriptedModel } from './scripted-model.ts';
export {
  type RecordedRequest,
  type ScriptedServer,
  type ScriptedServerReply,
  startScriptedServer,
} from './scripted-server.ts';
