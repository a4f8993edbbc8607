// Every answer that a query could give, and replaying their schedules.
import { expect, test } from './partscope';

test.beforeEach(async ({ partscope }) => {
  await partscope.openSandbox();
  await partscope.run(`CREATE TABLE t (k UInt8, version UInt8) ENGINE = ReplacingMergeTree(version) ORDER BY k;
    INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (1, 2); INSERT INTO t VALUES (1, 3)`);
});

test('each answer is replayed by one click, on a branch of its own', async ({ partscope }) => {
  await partscope.submit('SELECT count() FROM t');
  await partscope.press('Every possible answer');
  const answers = partscope.output.locator('.answer');
  await expect(answers.locator('.answer-rows')).toHaveText(['3', '2', '1']);
  await expect(answers.locator('.tag')).toHaveText(['The answer now', 'Only if a merge is forced', /The server gets here in \d+ minutes/]);
  await expect(partscope.output).toContainText('Exhaustive');

  await partscope.press('Replay', answers.nth(2));
  await partscope.expectParts(['all_1_3_2']);
  await partscope.press('Replay', answers.nth(1));
  await partscope.expectParts(['all_1_2_2', 'all_3_3_1']);
  await expect(answers.nth(1)).toHaveAttribute('aria-current', 'true');
  await partscope.expectAccessible();
  expect(await partscope.run('SELECT count() FROM t')).toBe('2\n');
});

test('with FINAL there is one answer', async ({ partscope }) => {
  await partscope.submit('SELECT * FROM t FINAL');
  await partscope.press('Every possible answer');
  await expect(partscope.output.getByRole('heading')).toHaveText('One answer');
  await expect(partscope.output.getByRole('cell')).toHaveText(['1', '3']);
});
