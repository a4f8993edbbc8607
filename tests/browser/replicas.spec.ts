// The replicas' stories, told with buttons alone.
import { expect, test } from './partscope';

test.beforeEach(({ partscope }) => partscope.openSandbox());

test('a retry after a lost acknowledgement is dropped, and stored again once the log is trimmed', async ({ partscope }) => {
  await partscope.run('CREATE TABLE r (k UInt8) ENGINE = ReplicatedMergeTree ORDER BY k SETTINGS replicated_deduplication_window = 1');
  await expect(partscope.stage.getByLabel('Table')).toHaveValue('r');
  await partscope.press('Lose the next ack');
  await partscope.submit('INSERT INTO r VALUES (1)');
  await expect(partscope.output).toContainText('UNKNOWN_STATUS_OF_INSERT');
  await partscope.press('Retry the insert');
  await expect(partscope.output).toContainText('Dropped a block of 1 row');

  await partscope.press('Connect', partscope.replica(2));
  await partscope.submit('INSERT INTO r VALUES (2); INSERT INTO r VALUES (1)');
  await partscope.press('Why was it dropped?');
  await expect(partscope.why).toContainText('already past the window');
  await partscope.press('Trim the log');
  expect(await partscope.run('INSERT INTO r VALUES (1); SYSTEM SYNC REPLICA r; SELECT k FROM r ORDER BY k')).toBe('1\n1\n2\n');
});

test('a paused replica falls behind, and catches up', async ({ partscope }) => {
  await partscope.press('Write to one of three replicas');
  await partscope.press('Pause', partscope.replica(3));
  await partscope.press('+1 min');
  await partscope.press('Do the replicas agree?');
  await expect(partscope.why).toContainText('has yet to do all_1_1_0, but the replica is paused');
  await partscope.press('Count the rows on each');
  await expect(partscope.output.getByRole('cell')).toHaveText(['replica1', '5', 'replica2', '5', 'replica3', '3']);
  await partscope.press('Let them catch up');
  await expect(partscope.why).toContainText('All three replicas have the same parts');
});

test('a replica whose mutation comes out differently throws its own part away', async ({ partscope }) => {
  await partscope.press('Make replicas disagree');
  await partscope.press('Mutate', partscope.replica(1));
  await partscope.press('Execute', partscope.replica(2));
  await expect(partscope.output).toContainText("Threw away its own all_0_0_0_1, which differed from replica 1's");
  await partscope.replica(2).locator('.row').nth(1).click();
  await expect(partscope.why).toContainText("in place of this replica's own, where it was (2, 15)");
});

test('an insert escapes a pending mutation, and a query sees the mutation half applied', async ({ partscope }) => {
  await partscope.submit(`CREATE TABLE t (k UInt8, v UInt8) ENGINE = MergeTree ORDER BY k;
    INSERT INTO t VALUES (1, 0); INSERT INTO t VALUES (2, 0); ALTER TABLE t UPDATE v = 1 WHERE 1; INSERT INTO t VALUES (3, 0)`);
  await expect(partscope.part('all_4_4_0')).not.toContainText('Waits for');
  await partscope.press('Mutate', partscope.part('all_2_2_0'));
  await partscope.submit('SELECT sum(v) FROM t');
  await partscope.press('Every possible answer');
  await expect(partscope.output.locator('.answer-rows')).toHaveText(['1', '2']);
});
