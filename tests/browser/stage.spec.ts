// What each lens shows of a small session.
import { expect, test } from './partscope';

const TWO_VERSIONS = `
  CREATE TABLE t (k UInt32, v String, version UInt8) ENGINE = ReplacingMergeTree(version) ORDER BY k
  SETTINGS index_granularity = 2, min_bytes_for_wide_part = 0;
  INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 1), (4, 'd', 1), (5, 'e', 1);
  INSERT INTO t VALUES (2, 'B', 2);`;

test.beforeEach(async ({ partscope }) => {
  await partscope.openSandbox();
  await partscope.submit(TWO_VERSIONS);
  await partscope.expectParts(['all_1_1_1', 'all_2_2_1']);
});

test('FINAL strikes out the older version, which is still stored', async ({ partscope }) => {
  await partscope.submit('SELECT count() FROM t FINAL');
  await expect(partscope.output.getByRole('cell')).toHaveText(['5']);
  const struck = partscope.stage.locator('.row.tone-replaced');
  await partscope.expectRows(struck, ['2 b 1']);
  await struck.click();
  await partscope.expectRows(partscope.stage.locator('.row.winner'), ['2 B 2']);
  await expect(partscope.why).toContainText('FINAL leaves it out, because a row with the same sorting key has a greater version.');
});

test('merging the ticked parts leaves the loser struck out beside its winner', async ({ partscope, page }) => {
  await page.getByLabel('Choose all_1_1_1 for a merge').check();
  await page.getByLabel('Choose all_2_2_1 for a merge').check();
  await partscope.press('Merge');
  await partscope.expectRows(partscope.part('all_1_2_2').locator('.row'), ['1 a 1', '2 b 1', '2 B 2', '3 c 1', '4 d 1', '5 e 1']);
  await partscope.expectRows(partscope.stage.locator('.row.tone-replaced'), ['2 b 1']);
  await expect(partscope.output).toContainText("SIM MERGE default.t PARTS 'all_1_1_1', 'all_2_2_1'");

  await partscope.lens('Merge tree');
  await expect(partscope.stage.locator('.node.outdated code')).toHaveText(['all_1_1_1', 'all_2_2_1']);
  await expect(partscope.stage.locator('.node:not(.outdated) code')).toHaveText(['all_1_2_2']);
});

test('parts that are not neighbours refuse to merge, and say why', async ({ partscope, page }) => {
  await partscope.run("INSERT INTO t VALUES (9, 'z', 1)");
  await page.getByLabel('Choose all_3_3_1 for a merge').check();
  await page.getByLabel('Choose all_1_1_1 for a merge').check();
  await expect(partscope.stage).toContainText('all_2_2_1 lies between them');
});

test('rows glide into the merged part', async ({ partscope, page }) => {
  await page.emulateMedia({ reducedMotion: 'no-preference' });
  await partscope.submit('OPTIMIZE TABLE t FINAL');
  await page.waitForFunction(() => [...document.querySelectorAll('.row')].some((row) => row.getAnimations().length > 0));
});

test('a mutation reaches one part at a time, and rewrites one column', async ({ partscope }) => {
  await partscope.submit("ALTER TABLE t UPDATE v = 'x' WHERE k = 3");
  await expect(partscope.stage.locator('.card .tag.tone-pending')).toHaveCount(2);
  await partscope.press('Mutate', partscope.part('all_1_1_1'));
  await partscope.expectParts(['all_1_1_1_3', 'all_2_2_1']);
  await partscope.expectRows(partscope.stage.locator('.row:has(ins)'), ['3 c→x 1']);
  await expect(partscope.part('all_2_2_1')).toContainText('Waits for');

  await partscope.lens('Queue');
  await expect(partscope.stage.locator('[data-list="Mutations"]')).toContainText('1 part to do');

  await partscope.lens('Files');
  const mutated = partscope.part('all_1_1_1_3');
  await expect(mutated.locator('.tone-rewritten .file-name')).toHaveText(['v.bin']);
  await expect(mutated.locator('.file', { hasText: 'k.bin' })).toContainText('2 links');
  await expect(partscope.part('all_1_1_1')).toContainText('Outdated');
  await partscope.press('Remove outdated parts');
  await expect(mutated.locator('.file', { hasText: 'k.bin' })).toContainText('1 link');
});

test('a lightweight DELETE masks the row', async ({ partscope }) => {
  await partscope.submit('DELETE FROM t WHERE k = 4');
  await partscope.expectRows(partscope.stage.locator('.row.tone-masked'), ['4 d 1']);
});

test('a predicate lights up its rows and granules as it is typed', async ({ partscope }) => {
  await partscope.predicate.pressSequentially('k = 4');
  await partscope.expectRows(partscope.stage.locator('.row.hit'), ['4 d 1']);
  await expect(partscope.stage).toContainText('Hits 1 of 6 rows, and reads 1 of 4 granules');

  await partscope.lens('Index');
  const part = partscope.part('all_1_1_1');
  await expect(part.locator('.mark-key')).toHaveText(['1', '3', '5']);
  await expect(part.locator('.mark .tag')).toHaveText(['skipped by the primary key', 'read', 'skipped by the primary key']);
  await expect(partscope.stage.locator('.funnel-count')).toHaveText(['4', '1']);

  await partscope.predicate.fill('kk = 4');
  await expect(partscope.predicate).toHaveAttribute('aria-invalid', 'true');
});

test('replicas stand side by side, and each fetches at its own pace', async ({ partscope }) => {
  await partscope.submit('CREATE TABLE r (k UInt8) ENGINE = ReplicatedMergeTree ORDER BY k; INSERT INTO r VALUES (7)');
  await partscope.expectParts(['all_0_0_0'], partscope.replica(1));
  await partscope.press('Pause', partscope.replica(3));
  await partscope.press('Fetch', partscope.replica(2));
  await partscope.expectParts(['all_0_0_0'], partscope.replica(2));

  await partscope.press('Connect', partscope.replica(3));
  await partscope.lens('Queue');
  await expect(partscope.replica(3).locator('[data-list="Queue"]')).toContainText('Held up: the replica is paused');
  await expect(partscope.replica(3).locator('[data-list="Deduplication log"]')).toContainText('Made all_0_0_0');
});

test('the stage zooms out to granule strips, and then to bars', async ({ partscope }) => {
  await partscope.run('CREATE TABLE big (k UInt32) ENGINE = MergeTree ORDER BY k; INSERT INTO big SELECT number FROM numbers(100000)');
  const strip = partscope.stage.getByRole('slider', { name: 'Granules of all_1_1_0' });
  await strip.press('ArrowRight');
  await strip.press('ArrowRight');
  await expect(partscope.why).toContainText('their keys lie from 8192 to 16384');
  await expect(partscope.stage.locator('.row .cell').first()).toHaveText('8192');

  await partscope.run(Array.from({ length: 60 }, (_, k) => `INSERT INTO big VALUES (${k});`).join(''));
  await expect(partscope.stage.locator('.bars i')).toHaveCount(61);
  await partscope.stage.getByRole('slider', { name: 'Parts of partition all' }).press('End');
  await partscope.expectRows(partscope.part('all_61_61_0').locator('.row'), ['59']);
});

test('a picked table stays on the stage until a statement concerns another', async ({ partscope }) => {
  const picker = partscope.stage.getByRole('combobox', { name: 'Table' });
  await picker.selectOption('demo.payments');
  await partscope.press('+1 min');
  await expect(partscope.timeline).toContainText('00:01:00');
  await partscope.expectParts(['all_0_0_0'], partscope.replica(3));
  await partscope.run('SELECT * FROM t');
  await expect(picker).toHaveValue('t');
});

test('a wide table is drawn with the columns that the predicate names', async ({ partscope }) => {
  const columns = Array.from({ length: 20 }, (_, index) => `c${index} UInt8 DEFAULT ${index}`);
  await partscope.run(`CREATE TABLE wide (${columns}) ENGINE = MergeTree ORDER BY c0; INSERT INTO wide (c0) VALUES (0)`);
  await partscope.expectRows(partscope.stage.locator('.row'), ['0 1 2 3 4 5 6']);
  await partscope.predicate.fill('c17 = 17');
  await partscope.expectRows(partscope.stage.locator('.row.hit'), ['0 1 2 3 4 5 17']);
});

test('the stage keeps to its budget with hundreds of partitions', async ({ partscope }) => {
  const inserts = Array.from({ length: 8 }, (_, batch) => `INSERT INTO many SELECT number + ${batch * 100} FROM numbers(100);`);
  await partscope.run(`CREATE TABLE many (k UInt32) ENGINE = MergeTree PARTITION BY k ORDER BY k; ${inserts.join('')}`);
  await expect(partscope.stage.locator('.partition')).toHaveCount(6);
  expect(await partscope.stage.locator('*').count()).toBeLessThan(1000);
});
