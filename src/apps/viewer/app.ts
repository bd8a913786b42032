// The viewer as a fetch handler. The page holds no data, and asks for all of it under `api/`, beside its own address.
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { messageOf } from '../../core/errors.ts';
import type { UserFolders } from '../../core/folders.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import type { Backend } from '../common/service/backend.ts';
import { cutText } from './cut-text.ts';
import type { Summary } from './data.ts';
import { type Diffs, openDiffs } from './diffs.ts';
import { pageDocument } from './document.ts';
import type { RunFold } from './fold/run-fold.ts';
import { divergence } from './queries/diverge.ts';
import { changesIn, figuresOf, outlineOf, stepOf } from './queries/outline.ts';
import { requestOf } from './queries/request.ts';
import { search } from './queries/search.ts';
import { createShelf, unreadable, type Wish } from './shelf.ts';

export interface ViewerOptions {
  store: Store;
  folders: UserFolders;
  /** For a worker or a reviewer, `header` is that of the run at the top. A run that is refused seems not to exist. */
  mayRead(request: Request, header: RunHeader): boolean | Promise<boolean>;
  /** For a run that needs a person, the page reads `v1/runs/ID` and shows buttons that post to its `approve` and `answer`. */
  approvals?: boolean;
  /** Default: those on this machine. */
  snapshots?: Backend['snapshots'];
}

const RUNS_AT_ONCE = 100;

const notFound = (what: string) => new HTTPException(404, { message: `There is no ${what}.` });

/**
 * Whoever mounts this checks Host and Origin, and answers 401 under `api/` to a request without a good token.
 * The page itself must stay open: it takes the token from `#token=…` or asks for it, and sends it as a bearer token.
 */
export function viewerApp({ store, folders, mayRead, approvals = false, snapshots }: ViewerOptions): Hono {
  const shelf = createShelf(store);

  async function foldOf(context: Context, wish: Wish = { mayLag: true }, name = 'id'): Promise<RunFold> {
    const id = context.req.param(name) ?? '';
    const header = await store.header(id).catch(() => undefined);
    let top = header;
    for (const seen = new Set<string>(); top?.parent && !seen.has(top.id); ) {
      seen.add(top.id);
      top = await store.header(top.parent).catch(() => top);
    }
    if (!header || !top || !(await mayRead(context.req.raw, top))) throw notFound(`readable run ${id}`);
    return shelf.fold(header, wish);
  }

  async function withDiffs<T>(fold: RunFold, work: (diffs: Diffs) => Promise<T>): Promise<T> {
    const record = fold.record();
    const own = await snapshots?.({ header: await store.header(record.facts.id), state: fold.state() });
    const diffs = openDiffs(folders, record, own);
    return work(diffs).finally(diffs.close);
  }

  async function listed(request: Request, id: string): Promise<Summary | undefined> {
    try {
      const header = await store.header(id);
      return !header.parent && (await mayRead(request, header)) ? await shelf.summary(header) : undefined;
    } catch (error) {
      const nobodys = { id, startedAt: '', workspace: '', pawlVersion: 'unknown' };
      return (await mayRead(request, nobodys)) ? unreadable(id, error) : undefined;
    }
  }

  const app = new Hono();
  const get = (path: string, answer: (context: Context) => Promise<object | null>) =>
    app.get(`/api/${path}`, async (context) => context.json(await answer(context), 200, PRIVATE));
  const numberIn = (text: string | undefined) => (text && /^\d+$/.test(text) ? Number(text) : undefined);

  app.get('/', (context) => {
    const { html, policy } = pageDocument({ approvals });
    return context.html(html, 200, { ...PRIVATE, 'content-security-policy': `${policy}; frame-ancestors 'none'` });
  });

  get('runs', async ({ req }) => {
    const before = req.query('before');
    const ids = (await store.ids()).filter((id) => !before || id < before);
    const runs: Summary[] = [];
    for (const [index, id] of ids.entries()) {
      const summary = await listed(req.raw, id);
      if (summary && runs.push(summary) === RUNS_AT_ONCE) return { runs, hasMore: index < ids.length - 1 };
    }
    return { runs, hasMore: false };
  });

  get('runs/:id', async (context) => {
    const record = (await foldOf(context, {})).record();
    return record.facts.version === context.req.query('known') ? null : outlineOf(record);
  });

  get('runs/:id/figures', async (context) => figuresOf((await foldOf(context)).measured()));

  get('runs/:id/steps/:step', async (context) => {
    const fold = await foldOf(context);
    const step = stepOf(fold.record(), numberIn(context.req.param('step')) ?? -1);
    if (!step) throw notFound(`step ${context.req.param('step')} in this run`);
    await withDiffs(fold, async (diffs) => {
      // Snapshots that could not be read may be back by the next time.
      for (const changes of changesIn([step]))
        if (!changes.diff?.files.length) changes.diff = await diffs.between(changes);
    });
    return step;
  });

  get('runs/:id/requests/:number', async (context) => {
    const sent = await requestOf((await foldOf(context)).record(), numberIn(context.req.param('number')) ?? -1);
    if (!sent) throw notFound(`request ${context.req.param('number')} in this run`);
    return sent;
  });

  get('runs/:id/search', async (context) => {
    const fold = await foldOf(context, { mayLag: true, isGlance: true });
    return search(fold.record(), context.req.query('text') ?? '');
  });

  get('runs/:id/changes', async (context) => {
    const fold = await foldOf(context);
    return withDiffs(fold, (diffs) => diffs.overall(fold.state()));
  });

  get('runs/:id/cut', async (context) => {
    const { path = '', from, to } = context.req.query();
    return cutText(store, (await foldOf(context)).record().facts, { path, from: numberIn(from), to: numberIn(to) });
  });

  get('runs/:id/divergence/:other', async (context) => {
    const [a, b] = [await foldOf(context), await foldOf(context, {}, 'other')];
    return divergence(a.record(), b.record());
  });

  app.onError((error, context) =>
    context.json(
      { error: { message: messageOf(error) } },
      error instanceof HTTPException ? error.status : 500,
      PRIVATE,
    ),
  );
  return app;
}

const PRIVATE = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-resource-policy': 'same-origin',
};
