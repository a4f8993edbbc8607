// A workload is a script. `-- once: NAME` times one run of the next statement, and `-- time: NAME` the median of five.
import { readFileSync } from 'node:fs';

export interface Step {
  /** None for a statement that only prepares the next. */
  name?: string;
  runs: number;
  sql: string;
}

export function readWorkload(file: string): Step[] {
  const statements = readFileSync(file, 'utf8').split(/;\r?\n/);
  const steps = statements.map((text) => {
    const label = /^-- (?<kind>once|time): (?<name>.+)$/m.exec(text)?.groups;
    const sql = text.split('\n').filter((line) => !line.startsWith('--')).join('\n').trim();
    return { name: label?.name, runs: label?.kind === 'time' ? 5 : 1, sql };
  });
  return steps.filter((step) => step.sql);
}
