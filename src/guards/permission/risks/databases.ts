import { isKnown, names, UNKNOWN, type Word } from '../../../syntax/shell/words.ts';
import { type Assess, DESTROYS_DATA, type Entry, each, UNDECIDED, when } from './risk.ts';

const SQL = /\b(drop\s+\w|truncate\s+[\w"`]|delete\s+from\b|update\s+\S+\s+set\b)/i;
const MONGO = /\.(drop\w*|delete(One|Many)|remove|updateMany)\s*\(/;
const REDIS = /(^|\s)(flushall|flushdb|del|unlink)(\s|$)/i;

/** Statements come as arguments or as input. Those in a file are opaque, as any script is. */
const client =
  (destructive: RegExp): Assess =>
  (args, { input }) => {
    const fed = input.from === 'nowhere' ? '' : input.text;
    const text = [...args.map((word) => word.replace(/^-[ce]/, '')), fed]
      .join('\n')
      .replace(/\/\*[^*]{0,200}\*\//g, ' ');
    if (destructive.test(text)) return DESTROYS_DATA;
    const isStatement = (at: number) => /^(-c|-e|--command|--execute|--eval)$/.test(args[at - 1] ?? '');
    return when(!isKnown(fed) || args.some((word, at) => word.startsWith(UNKNOWN) && isStatement(at)), UNDECIDED);
  };

const withWords =
  (...phrases: string[]): Assess =>
  (args: Word[]) =>
    when(
      phrases.some((phrase) => names(phrase).every((word) => args.includes(word))),
      DESTROYS_DATA,
    );

export const DATABASE_PROGRAMS: Entry[] = [
  ...each('psql pgcli mysql mariadb sqlite3 sqlite duckdb sqlcmd cqlsh clickhouse-client cockroach', client(SQL)),
  ...each('mongo mongosh', client(MONGO)),
  ...each('redis-cli valkey-cli', client(REDIS)),
  ...each('dropdb dropuser', () => DESTROYS_DATA),
  ['mysqladmin', withWords('drop')],
  ['pg_restore', withWords('--clean', '-c')],
  ['mongorestore', withWords('--drop')],
  ['prisma', withWords('migrate reset', '--force-reset', '--accept-data-loss')],
  ...each('rails rake', withWords('db:drop', 'db:reset', 'db:purge', 'db:schema:load', 'db:migrate:reset')),
  ...each('django-admin django manage.py', withWords('flush', 'reset_db', 'migrate zero')),
  ['artisan', withWords('migrate:fresh', 'migrate:reset', 'db:wipe')],
  ['alembic', withWords('downgrade')],
  ['flyway', withWords('clean')],
  ['supabase', withWords('db reset')],
];
