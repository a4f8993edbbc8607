// ClickHouse's SQL as far as colouring and completion need it. The engine does the real parsing.
import type { CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { StreamLanguage } from '@codemirror/language';
import { classHighlighter, highlightCode } from '@lezer/highlight';

const KEYWORDS = new Set(
  `ACK ADD ALIAS ALL ALTER AND ANSWERS ANY ARRAY AS ASC ATTACH BETWEEN BY CASE CLEANUP CLEAR CODEC COLUMN CREATE
  DATABASE DAY DEDUPLICATE DEFAULT DELETE DESC DESCRIBE DETACH DISTINCT DROP ELSE END ENGINE ESTIMATE EXCEPT EXECUTE
  EXISTS EXPIRE EXPLAIN FETCH FINAL FORMAT FROM GRANULARITY GROUP HAVING HOUR IF ILIKE IN INDEX INNER INSERT INTERVAL
  INTO IS JOIN KEY KILL LEFT LIKE LIMIT LOSE MATERIALIZE MATERIALIZED MERGE MERGES MINUTE MODIFY MOVE MUTATE MUTATION NOT
  NULL OFFSET ON OPTIMIZE OR ORDER PART PARTITION PARTS PAUSE PREWHERE PRIMARY PROJECTION RENAME REPLACE REPLICA RESUME
  SECOND SELECT SET SETTINGS SHOW SIM START STEP STOP SYNC SYSTEM TABLE TABLES THEN TO TRIM TRUNCATE TTL TYPE UNION
  UPDATE USE USING VALUES VIEW WAIT WHEN WHERE WITH`.split(/\s+/),
);
// Many keywords are also good column names, so only these count when they are not in capitals.
const RESERVED = /^(alter|and|as|by|create|final|from|group|in|insert|into|limit|not|or|order|select|values|where)$/i;
const TOKENS: [RegExp, string | null][] = [
  [/^--\s*\{\s*serverError.*/, 'meta'],
  [/^--.*|^\/\*.*?\*\//, 'comment'],
  [/^'(?:[^'\\]|\\.)*'?/, 'string'],
  [/^`[^`]*`?|^"[^"]*"?/, null],
  [/^\d[\w.]*/, 'number'],
];

export const clickhouse = StreamLanguage.define({
  languageData: { commentTokens: { line: '--' } },
  token(stream) {
    const token = TOKENS.find(([pattern]) => stream.match(pattern));
    if (token) return token[1];
    if (!stream.match(/^\w+/)) stream.next();
    return KEYWORDS.has(stream.current()) || RESERVED.test(stream.current()) ? 'keyword' : null;
  },
});

/** What can be completed, besides keywords. */
export interface Vocabulary {
  functions: string[];
  tables: { name: string; columns: string[] }[];
}

export function complete(context: CompletionContext, { functions, tables }: Vocabulary): CompletionResult | null {
  const word = context.matchBefore(/[A-Za-z_][\w.]*/);
  if ((!word && !context.explicit) || context.tokenBefore(['string', 'comment'])) return null;
  const script = context.state.doc.toString();
  const named = tables.filter((table) => script.includes(table.name));
  const columns = new Set((named.length > 0 ? named : tables).flatMap((table) => table.columns));
  const options = [
    ...[...columns].map((label) => ({ label, detail: 'column', boost: 2 })),
    ...tables.map((table) => ({ label: table.name, detail: 'table', boost: 1 })),
    ...[...KEYWORDS].map((label) => ({ label, detail: 'keyword' })),
    ...functions.map((label) => ({ label, detail: 'function', boost: -1 })),
  ];
  return { from: word?.from ?? context.pos, options, validFor: /^[\w.]*$/ };
}

/** Each coloured word is an element, and thousands would hold up the page. */
const MOST_COLOURED = 5000;

/** Fills `element` with coloured text. */
export function highlight(element: Element, sql: string) {
  element.replaceChildren();
  const write = (textContent: string, className: string) => {
    element.append(Object.assign(document.createElement('span'), { textContent, className }));
  };
  const start = sql.slice(0, MOST_COLOURED);
  highlightCode(start, clickhouse.parser.parse(start), classHighlighter, write, () => element.append('\n'));
  element.append(sql.slice(start.length));
}
