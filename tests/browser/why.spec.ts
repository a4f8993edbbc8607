// Each kind of explanation, and that the fix it offers works.
import { expect, test, type Partscope } from './partscope';

const replacing = (rest = 'ORDER BY id') => `
  CREATE TABLE t (id UInt32, status String, version UInt8) ENGINE = ReplacingMergeTree(version) ${rest};`;
const TWO_VERSIONS = `INSERT INTO t VALUES (1, 'new', 1), (2, 'new', 1); INSERT INTO t VALUES (2, 'paid', 2);`;

async function selectRow(partscope: Partscope, part: string, nth = 0) {
  await partscope.part(part).locator('.row').nth(nth).click();
}

async function expectLead(partscope: Partscope, text: string | RegExp) {
  await expect(partscope.why.locator('.why-lead')).toContainText(text);
}

/** Runs a script, and waits until the stage shows the table that it leaves in focus. */
async function stage(partscope: Partscope, script: string, table = 't') {
  await partscope.submit(script);
  await expect(partscope.stage.getByLabel('Table')).toHaveValue(table);
}

const facts = (partscope: Partscope) => partscope.why.locator('.fact');

test.beforeEach(({ partscope }) => partscope.openSandbox());

test('a row has its history, with values before and after and links to the steps', async ({ partscope }) => {
  await stage(partscope, `${replacing()} ${TWO_VERSIONS} OPTIMIZE TABLE t FINAL;
    ALTER TABLE t UPDATE status = 'lost' WHERE id = 2; SIM WAIT 1 MINUTE`);
  await selectRow(partscope, 'all_1_2_2_3', 1);
  await expect(facts(partscope)).toContainText([
    "Inserted as (2, 'paid', 2) into all_2_2_1",
    'Merged into all_1_2_2, where it took the place of 1 row',
    "status: 'paid' → 'lost'",
  ]);
  await partscope.expectAccessible();
  await facts(partscope).last().getByRole('button').click();
  await expect(partscope.output).toContainText('ALTER TABLE t UPDATE');
  await expect(partscope.why).toContainText('Its part has yet to go through');
});

test('a row that has gone can be selected, and says what removed it', async ({ partscope }) => {
  await stage(partscope, `${replacing()} ${TWO_VERSIONS} OPTIMIZE TABLE t FINAL;
    ALTER TABLE t DELETE WHERE id = 1; SIM WAIT 1 HOUR; ALTER TABLE t DETACH PARTITION ALL`);
  const leads = ['was detached', 'It was removed by DELETE WHERE id = 1', 'A merge dropped it, because a row with the same sorting key'];
  for (const [nth, lead] of leads.entries()) {
    await partscope.press('Which rows have gone?');
    await partscope.press('why?', facts(partscope).nth(nth));
    await expectLead(partscope, lead);
    await partscope.press('Clear the selection');
  }
});

test('a duplicate in two parts is never merged unaided, and one in three is', async ({ partscope }) => {
  await stage(partscope, `${replacing()} ${TWO_VERSIONS}`);
  await partscope.press('Are there duplicates?');
  await expectLead(partscope, 'have not been merged yet');
  await expect(partscope.why).toContainText('will never merge them');
  await partscope.run("INSERT INTO t VALUES (3, 'new', 1)");
  await expect(partscope.why).toContainText(/will merge them in \d+ minutes/);
  await partscope.press('Wait for the merge');
  await expectLead(partscope, 'No two rows share a sorting key');
});

test('a duplicate in another partition', async ({ partscope }) => {
  await stage(partscope, `${replacing('PARTITION BY version ORDER BY id')} ${TWO_VERSIONS}`);
  await selectRow(partscope, '2_2_2_1');
  await expectLead(partscope, 'no merge ever joins partitions');
  await partscope.press('Copy to a table without partitions');
  expect(await partscope.run('SELECT status FROM t_fixed')).toBe('new\npaid\n');
});

test('a duplicate with a different sorting key', async ({ partscope }) => {
  await stage(partscope, `${replacing('ORDER BY (status, id)')} ${TWO_VERSIONS}`);
  await selectRow(partscope, 'all_2_2_1');
  await expectLead(partscope, 'their sorting keys differ in status');
  await partscope.press('Copy to a table with that key');
  expect(await partscope.run('SELECT status FROM t_fixed')).toBe('new\npaid\n');
});

test('a duplicate in an engine that keeps every row, and then in a part that FINAL trusts', async ({ partscope }) => {
  await stage(partscope, `${replacing()} CREATE TABLE plain AS t ENGINE = MergeTree ORDER BY id;
    INSERT INTO plain VALUES (1, 'new', 1), (1, 'new', 1); OPTIMIZE TABLE plain FINAL`, 'plain');
  await selectRow(partscope, 'all_1_1_1');
  await expectLead(partscope, 'MergeTree keeps every row');

  await stage(partscope, 'ALTER TABLE t ATTACH PARTITION tuple() FROM plain');
  await partscope.press('Are there duplicates?');
  await expectLead(partscope, 'neither FINAL nor a merge looks for duplicates within');
  await expect(facts(partscope).last()).toContainText('Attached from default.plain');
  await partscope.press('Rebuild the partition');
  expect(await partscope.run('SELECT count() FROM t')).toBe('1\n');
});

test('a FINAL result names each winner and the tie-break', async ({ partscope }) => {
  await stage(partscope, `${replacing()} ${TWO_VERSIONS} INSERT INTO t VALUES (1, 'lost', 1); SELECT * FROM t FINAL`);
  await partscope.press('What did FINAL do?', partscope.output);
  await expectLead(partscope, 'FINAL saw 4 rows, and left out 2');
  await expect(facts(partscope)).toContainText(['version ties, and it was inserted later', 'version: 2 > 1']);
});

for (const [cause, key, clause] of [
  ['PREWHERE removed', 'ORDER BY id', 'PREWHERE'],
  ['the min-max index skipped', 'PARTITION BY status ORDER BY id', 'WHERE'],
]) {
  test(`FINAL misses a newer version that ${cause}`, async ({ partscope }) => {
    await stage(partscope, `${replacing(key)} ${TWO_VERSIONS} SELECT * FROM t FINAL ${clause} status = 'new'`);
    await partscope.press('What did FINAL do?');
    await expectLead(partscope, `a stale row through for id = 2: ${cause} the newer version first`);
    await partscope.press('Filter after FINAL');
    await expect(partscope.output.getByRole('cell')).toHaveText(['1', 'new', '1']);
  });
}

test('a granule names the layer and bounds that judged it, and a false positive', async ({ partscope }) => {
  await stage(partscope, `CREATE TABLE t (k UInt8, word String, INDEX words word TYPE tokenbf_v1(1, 8, 0) GRANULARITY 1)
    ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 4;
    INSERT INTO t SELECT number, concat('w', toString(number)) FROM numbers(8);
    SELECT * FROM t WHERE k < 3 AND word = 'absent'`);
  await partscope.stage.locator('.granule-handle').nth(1).click();
  await expectLead(partscope, 'The primary key skipped it: with k from 4 to 7');
  await partscope.stage.locator('.granule-handle').first().click();
  await expectLead(partscope, 'It was read for nothing: the skip index words');
  await expect(partscope.why).toContainText('false positive');
});

test('a part says why it does not merge', async ({ partscope }) => {
  await stage(partscope, `${replacing()} INSERT INTO t VALUES (1, 'new', 1);
    ALTER TABLE t UPDATE status = 'lost' WHERE 1; INSERT INTO t VALUES (2, 'new', 1), (3, 'new', 1)`);
  await partscope.press('all_3_3_1');
  await expectLead(partscope, 'all_1_1_1 waits for a mutation that all_3_3_1 does not need');
  await partscope.press('Mutate the older part');
  await expectLead(partscope, 'will never merge it');
  await partscope.run('SYSTEM STOP MERGES t');
  await partscope.press('Start merges');
  await partscope.press('Merge 2 parts now');
  await expectLead(partscope, 'Queries now read all_1_3_2_2 instead');
});

test('a file names who shares it, in other tables too, and when its space comes back', async ({ partscope }) => {
  await stage(partscope, `${replacing()} CREATE TABLE backup AS t; INSERT INTO t VALUES (1, 'new', 1);
    ALTER TABLE backup ATTACH PARTITION tuple() FROM t; OPTIMIZE TABLE t FINAL`);
  await partscope.lens('Files');
  await partscope.part('all_1_1_1').locator('.file', { hasText: 'data.bin' }).click();
  await expectLead(partscope, '2 directories share one copy');
  await expect(facts(partscope)).toContainText(['Active all_1_1_1 of default.backup', 'Outdated all_1_1_1, to be removed in 8 minutes']);
  await partscope.run('DROP TABLE backup');
  await expectLead(partscope, /Only an outdated part holds it, so its .* come back in 8 minutes/);
});

test('an insert says why it was dropped', async ({ partscope }) => {
  await stage(partscope, `CREATE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k SETTINGS non_replicated_deduplication_window = 5;
    INSERT INTO t VALUES (1); DELETE FROM t WHERE k = 1; OPTIMIZE TABLE t FINAL; INSERT INTO t VALUES (1)`);
  await partscope.press('Why was it dropped?', partscope.output);
  await expectLead(partscope, 'the insert that made all_1_1_0 had exactly the same rows');
  await expect(partscope.why).toContainText('does not make the log forget it');
  await partscope.press('Insert it with a new token');
  expect(await partscope.run('SELECT k FROM t')).toBe('1\n');
});

test('a view says how far it has drifted, and through which steps', async ({ partscope }) => {
  await stage(partscope, `CREATE TABLE t (k UInt8, n UInt8) ENGINE = MergeTree ORDER BY k; INSERT INTO t VALUES (1, 5);
    CREATE MATERIALIZED VIEW totals ENGINE = SummingMergeTree ORDER BY k AS SELECT k, sum(n) AS total FROM t GROUP BY k;
    INSERT INTO t VALUES (2, 7), (2, 1); INSERT INTO t VALUES (3, 1); ALTER TABLE t DELETE WHERE n = 7; SIM WAIT 1 MINUTE`);
  await partscope.press('Has totals drifted?');
  await expectLead(partscope, 'has 1 row that its SELECT would not give now, and lacks 2 rows');
  await expect(facts(partscope)).toContainText(['(2, 8)', '(1, 5)', '(2, 1)', 'before the view existed', 'DELETE WHERE n = 7']);
  await partscope.press('Empty the target and refill it');
  await partscope.press('Has totals drifted?');
  await expectLead(partscope, 'It has not drifted');
});
