// Playwright drives only its own build of Firefox, so here a page takes the tour by itself and prints what it saw.
import { spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from '@playwright/test';
import { serve } from './server';

/** Runs in Firefox, from its own source text. */
async function tour() {
  const frame = document.body.appendChild(Object.assign(document.createElement('iframe'), { width: 1400, height: 900 }));
  const all = (selector: string) => [...(frame.contentDocument?.querySelectorAll<HTMLInputElement>(selector) ?? [])];
  const until = async <T>(find: () => T | undefined): Promise<T> => {
    for (let found = find(); ; found = find()) {
      if (found) return found;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  };
  const shown = (selector: string, text: string) => until(() => all(selector).find((element) => element.textContent?.includes(text)));
  const visit = async (address: string) => {
    for (const src of ['about:blank', address]) await new Promise((onload) => Object.assign(frame, { onload, src }));
    return until(() => frame.contentWindow?.partscope);
  };

  let partscope = await visit('./');
  const lesson = (await shown('.part-name', '_')).textContent;
  await partscope.run('CREATE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k; INSERT INTO t VALUES (1), (2)');
  partscope = await visit('./#sandbox');
  const saved = await partscope.run('SELECT sum(k) FROM t');
  (await shown('button', 'Share')).click();
  const link = await until(() => all('#share input')[0]?.value);
  await partscope.run('DROP TABLE t');
  partscope = await visit(link);
  await shown('.notice', 'came from a link');
  const linked = await partscope.run('SELECT max(k) FROM t');
  await visit('./#review');
  (await shown('button', 'Example')).click();
  const review = (await shown('[aria-label=Diagram] button', 'Hit by mistake')).textContent;
  return { lesson, saved, linked, review };
}

test('a lesson, the sandbox, a link and a review work in Firefox', async () => {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const program = process.env.FIREFOX ?? ['firefox-esr', 'firefox'].flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  test.skip(!program, 'Put Firefox on PATH, or set FIREFOX to its path.');
  test.slow();

  const [site, profile] = [test.info().outputPath('site'), test.info().outputPath('profile')];
  cpSync(new URL('../../dist', import.meta.url), site, { recursive: true });
  writeFileSync(join(site, 'tour.html'), `<!doctype html><body><script>(${String(tour)})().catch(String).then((seen) => dump('TOUR ' + JSON.stringify(seen) + '\\n'))</script>`);
  mkdirSync(profile);
  // Without DNS, Firefox cannot call home.
  writeFileSync(join(profile, 'user.js'), 'user_pref("browser.dom.window.dump.enabled", true);\nuser_pref("network.dns.disabled", true);\n');

  const server = await serve(site);
  const options = ['--headless', '--no-remote', '--profile', profile, `${server.url}tour.html`];
  const firefox = spawn(program ?? '', options, { stdio: ['ignore', 'pipe', 'ignore'], timeout: 170_000 });
  let seen: unknown;
  for await (const line of createInterface(firefox.stdout)) {
    if (!line.startsWith('TOUR ')) continue;
    seen = JSON.parse(line.slice('TOUR '.length));
    break;
  }
  firefox.kill();
  server.close();
  expect(seen).toEqual({ lesson: '202608_1_1_1', saved: '3\n', linked: '2\n', review: '2 Hit by mistake' });
});
