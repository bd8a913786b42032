// Which language a file is in, by its name. This loads no parser.
import { basename, extname } from 'node:path';
import GRAMMARS from './grammars.json' with { type: 'json' };

/** A tree-sitter grammar that the build puts in dist/grammars. */
export type Grammar = keyof typeof GRAMMARS;
export type Language = Grammar | 'json' | 'jsonc' | 'shell' | 'markdown';

const EXTENSIONS: Record<Language, string[]> = {
  ...GRAMMARS,
  json: ['.json'],
  jsonc: ['.jsonc', '.code-workspace'],
  shell: ['.sh', '.bash'],
  markdown: ['.md', '.markdown', '.mdx'],
};
const BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, names]) => names.map((name) => [name, language as Language])),
);

/** Files named .json whose readers allow comments and trailing commas. */
const JSONC_NAME =
  /^([tj]sconfig.*|.*\.tsconfig|\.?devcontainer(-feature)?|\.(eslint|babel|swc|jshint|oxlint|lua)rc|\.markdownlint|deno|turbo|nx|rush|tslint|typedoc|tsdoc(-metadata)?|api-extractor|\.?cspell|pyrightconfig|appsettings.*|launchSettings|.*language-configuration)\.json$/;
const JSONC_FOLDER = /(^|\/)\.(vscode|zed|devcontainer|pawl)\/|(^|\/)pawl\/config\.json$/;

export function languageOf(path: string): Language | undefined {
  const language = BY_EXTENSION.get(extname(path));
  return language === 'json' && (JSONC_NAME.test(basename(path)) || JSONC_FOLDER.test(path)) ? 'jsonc' : language;
}

export const isGrammar = (language: Language | undefined): language is Grammar =>
  language !== undefined && language in GRAMMARS;

export const hasSyntaxCheck = (path: string) => (languageOf(path) ?? 'markdown') !== 'markdown';

export const hasOutline = (path: string) => isGrammar(languageOf(path)) || languageOf(path) === 'markdown';
