import { foldersFor } from '../../agent/setup.ts';
import { fileStore } from '../../journal/file-store.ts';

/** This user's runs, for an app that has no run set up. */
export const openStore = () => fileStore(foldersFor(process.env).data);
