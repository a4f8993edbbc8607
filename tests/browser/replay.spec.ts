// The engine is pure: generated scripts must print in WebAssembly just what they print natively.
import { execFileSync } from 'node:child_process';
import { expect, test } from './partscope';

test('a replay in the browser matches the native one', async ({ partscope }) => {
  // Cargo may have to build the generator first.
  test.setTimeout(15 * 60_000);
  const command = ['run', '--quiet', '--profile', 'checked', '--package', 'partscope-tests', '--', 'replays'];
  const replays = JSON.parse(execFileSync('cargo', command, { encoding: 'utf8', maxBuffer: 1 << 26 })) as string[][];
  expect(replays.length).toBeGreaterThan(20);
  await partscope.openSandbox();
  for (const [script = '', printed] of replays) {
    expect(await partscope.run(script), script).toBe(printed);
  }
});
