// The parts of Pawl that context.mjs drives, as one bundle.
export { observationLimit, shapeText } from '../../src/context/capture.ts';
export { compact } from '../../src/context/compaction.ts';
export { createConversation } from '../../src/context/conversation.ts';
export { tokensIn } from '../../src/context/entries.ts';
export { summaryRequest } from '../../src/context/note.ts';
export { roomFor } from '../../src/context/room.ts';
export { NO_USAGE } from '../../src/core/usage.ts';
