// Review mode's form and report.
import { expect, test } from './review-page';

const TABLE = 'CREATE TABLE t (id UInt32, note Nullable(String)) ENGINE = MergeTree ORDER BY id';

test('one click gives the whole review, and the session stays as it was', async ({ review, partscope }) => {
  await partscope.expectAccessible();
  await review.press('Load the worked example');
  await review.expectRegions(['2 Hit by mistake', '1 Missed', '7 Hit as intended', '6 Left alone']);
  await expect(review.section('Does the rollback').getByRole('listitem')).toContainText(['9 Restored', '0 Not restored', '3 Collateral']);
  await expect(review.section('A counterexample')).toContainText('INSERT INTO');
  await expect(review.section('Cost on these rows')).toContainText('3 Parts rewritten');
  await expect(review.section('Hazards')).toContainText('IN PARTITION');
  await review.press('Copy as Markdown');
  await expect.poll(() => review.clipboard()).toContain('placed_at');
  await review.section('A better plan').getByRole('button', { name: 'Copy' }).first().click();
  await expect.poll(() => review.clipboard()).toMatch(/^SELECT/);
  await partscope.expectAccessible();
  await expect(partscope.run('SELECT * FROM events')).rejects.toThrow('UNKNOWN_TABLE');
});

test('a hazard leads to its lesson, and the review is there on return', async ({ review, page }) => {
  await review.press('Example');
  await review.report.locator('a[href="#learn/rollback"]').first().click();
  await expect(page.getByRole('region', { name: 'Learn' })).toContainText('The rollback that hits the wrong rows');
  await page.goBack();
  await expect(review.field('Patch')).toContainText('UPDATE placed_at');
});

test('the production example shows what IN PARTITION saves', async ({ review }) => {
  await review.press('See it on a table of 19.54 TiB');
  const estimate = review.section('Cost at production size');
  await expect(estimate).toContainText('rewrites up to 10.94 GiB of 855.89 GiB');
  await expect(estimate).toContainText('810 partitions (46 on default, 764 on remote)');
});

test('a table and a predicate are enough', async ({ review }) => {
  await review.fill({ Table: TABLE, Patch: 'id = 7' });
  await expect(review.section('Which rows')).toContainText('made up');
  await expect(review.report.getByRole('row', { name: /^Hit 7/ }).first()).toBeVisible();
});

test('with no table, the session is reviewed and left alone', async ({ review, partscope, page }) => {
  await page.waitForFunction(() => window.partscope);
  await partscope.run(`${TABLE}; INSERT INTO t VALUES (1, 'a'), (2, 'b')`);
  await review.fill({ Patch: 'DELETE FROM t WHERE id = 1' });
  await review.expectRegions(['1 Hit', '1 Left alone']);
  await review.settled();
  expect(await partscope.run('SELECT count() FROM t')).toBe('2\n');
});

test('the hits follow the typing, and a row shows the truth of each condition', async ({ review }) => {
  await review.fill({ Table: TABLE, Rows: "(1, 'a'), (2, NULL), (30, 'b')", Patch: "note != 'x' AND id < 3" });
  await review.expectRegions(['1 Hit', '2 Left alone']);
  await review.field('Patch').pressSequentially('1');
  await review.expectRegions(['2 Hit', '1 Left alone']);
  await review.report.getByRole('row', { name: 'NULL' }).click();
  const conditions = review.report.getByRole('group', { name: 'Conditions' }).getByRole('listitem');
  await expect(conditions).toHaveText([/NULL$/, "note != 'x' NULL", 'id < 31 true']);
});

test('placeholders become fields', async ({ review }) => {
  await review.fill({ Table: TABLE, Rows: "(1, 'a'), (2, 'a'), (3, 'b')", Patch: 'id >= ? AND note = {note:String}' });
  await review.field('id >= ? (patch 1)').fill('2');
  await review.field('note').fill('a');
  await review.expectRegions(['1 Hit', '2 Left alone']);
});

test('an error is underlined in its field, and the last report is marked out of date', async ({ review }) => {
  await review.fill({ Table: TABLE, Patch: 'id = 1' });
  await review.settled();
  await review.fill({ Patch: "note = '🙂é' AND idd = 1" });
  await expect(review.field('Patch').locator('.cm-lintRange-error')).toHaveText('idd');
  await expect(review.report).toContainText('Out of date');
  await review.fill({ Patch: 'id = 1', Rows: 'id;note\n1;Москва\n1,2E+18;北京' });
  await expect(review.form.getByRole('alert')).toContainText('Line 3, column id, value 1,2E+18');
  await expect(review.field('Rows').locator('.cm-lintRange-error')).toHaveText('1,2E+18');
});

test('a file is chosen or dropped, and one that is not UTF-8 changes nothing', async ({ review, page }) => {
  await review.fill({ Table: TABLE, Patch: "note = 'İzmir'" });
  await review.choose('Rows', '\ufeffNOTE;ID\r\nİzmir;1\r\nAnkara;2\r\n');
  await review.expectRegions(['1 Hit', '1 Left alone']);
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['1,İzmir\n2,İzmir\n3,Van'], 'rows.csv'));
    return transfer;
  });
  await review.field('Rows').dispatchEvent('drop', { dataTransfer });
  await review.expectRegions(['2 Hit', '1 Left alone']);
  await review.choose('Rows', Buffer.from('1,café', 'latin1'));
  await expect(review.form.getByRole('alert')).toContainText('not UTF-8');
  await expect(review.field('Rows')).toContainText('3,Van');
});

test('markup in names and values stays text', async ({ review, page }) => {
  const markup = '<img src=x onerror=alert(1)>';
  await review.fill({
    Table: `CREATE TABLE t (id UInt8, "<b>n</b>" String) ENGINE = MergeTree ORDER BY id`,
    Rows: `1,${markup}`,
    Patch: `ALTER TABLE t UPDATE "<b>n</b>" = '' WHERE "<b>n</b>" = '${markup}'`,
    Rollback: `ALTER TABLE t UPDATE "<b>n</b>" = '<b>x</b>' WHERE id = 1`,
  });
  await review.settled();
  await expect(review.section('Which rows').getByRole('cell', { name: markup })).toBeVisible();
  await expect(page.locator('.review').locator('img:not(.cm-widgetBuffer), b')).toHaveCount(0);
  await review.press('Copy as Markdown');
  await expect.poll(() => review.clipboard()).toContain(markup);
  // Markdown shows what is in a fence or between backquotes as it is written.
  expect((await review.clipboard()).replace(/^(```+).*\n[^]*?^\1$|`[^`\n]*`/gm, '')).not.toContain('<');
});

test('on a phone nothing runs off the side', async ({ review, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await review.press('Example');
  await review.settled();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});
