// The editor, the timeline and `window.partscope`.
import { expect, test } from './partscope';

const TABLE = 'CREATE TABLE t (k UInt32, label String) ENGINE = MergeTree ORDER BY k;';

test.beforeEach(({ partscope }) => partscope.openSandbox());

test('the sandbox opens with data, and every suggestion runs', async ({ partscope, page }) => {
  await expect(partscope.stage.locator('.row')).toHaveCount(14);
  await partscope.press('Run');
  await expect(partscope.output).toContainText('10 rows');
  for (const idea of await page.locator('.ideas button').all()) {
    const before = await partscope.timeline.locator('.track-position').innerText();
    await idea.click();
    await expect(partscope.timeline.locator('.track-position')).not.toHaveText(before);
    await expect(page.getByRole('alert')).toHaveCount(0);
  }
});

test('window.partscope.run resolves to TSV, or rejects with the error', async ({ partscope }) => {
  expect(await partscope.run('SHOW TABLES')).toBe('');
  expect(await partscope.run(`${TABLE} INSERT INTO t VALUES (1, 'a\\tb'); SELECT * FROM t; SELECT 2`)).toBe('1\ta\\tb\n2\n');
  await expect(partscope.run('SELECT * FROM nowhere')).rejects.toThrow('UNKNOWN_TABLE');
});

test('a mistyped statement is underlined at the place, and changes nothing', async ({ partscope, page }) => {
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1, 'a')`);
  await partscope.expectParts(['all_1_1_0']);
  const position = await partscope.timeline.locator('.track-position').innerText();
  await partscope.submit("-- 🙂 Привет\nSELECT 'é', lable FROM t");
  await expect(page.getByRole('alert')).toContainText('UNKNOWN_IDENTIFIER');
  await expect(page.locator('.cm-lintRange-error')).toHaveText('lable');
  await expect(partscope.timeline.locator('.track-position')).toHaveText(position);
});

test('the editor completes columns and functions', async ({ partscope, page }) => {
  await partscope.run(TABLE);
  await expect(partscope.stage).toContainText('No parts yet');
  await partscope.editor.fill('SELECT ');
  await partscope.editor.pressSequentially('labe');
  await expect(page.getByRole('listbox').getByRole('option').first()).toHaveText('labelcolumn');
  await partscope.editor.pressSequentially('l, toYYYYM');
  await expect(page.getByRole('listbox').getByRole('option').first()).toHaveText('toYYYYMMfunction');
  // CodeMirror ignores keys for a moment after the list opens.
  await page.waitForTimeout(200);
  await page.keyboard.press('Tab');
  await expect(partscope.editor).toHaveText('SELECT label, toYYYYMM');
});

test('markup in a value stays text', async ({ partscope }) => {
  await partscope.submit(`${TABLE} INSERT INTO t VALUES (1, '<img src=x>')`);
  await partscope.expectRows(partscope.stage.locator('.row'), ['1 <img src=x>']);
});

test('running a statement in the past forks the timeline, and keeps the other future', async ({ partscope }) => {
  await partscope.submit(`${TABLE} INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (2, 'first future')`);
  await partscope.expectParts(['all_1_1_0', 'all_2_2_0']);
  await partscope.press('Step back');
  await partscope.expectParts(['all_1_1_0']);

  await partscope.submit("INSERT INTO t VALUES (2, 'second future')");
  await partscope.expectRows(partscope.stage.locator('.row'), ['1 a', '2 second future']);
  await partscope.press('1 other future');
  await partscope.timeline.getByRole('button', { name: /first future/ }).click();
  await partscope.expectRows(partscope.stage.locator('.row'), ['1 a', '2 first future']);
});

test('the timeline scrubs and plays, and waiting moves the clock', async ({ partscope }) => {
  await partscope.submit(`${TABLE} INSERT INTO t VALUES (1, 'a'); ALTER TABLE t UPDATE label = 'b' WHERE 1`);
  await partscope.expectParts(['all_1_1_0']);
  await partscope.press('+1 min');
  await partscope.expectParts(['all_1_1_0_2']);
  await expect(partscope.timeline).toContainText('00:01:00');

  await partscope.timeline.getByRole('slider').press('ArrowLeft');
  await partscope.expectParts(['all_1_1_0']);
  await partscope.press('Play');
  await partscope.expectParts(['all_1_1_0_2']);
});

test('the arrow keys walk the stage', async ({ partscope, page }) => {
  await partscope.stage.locator('.part-name').first().focus();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await expect(partscope.why).toContainText("Row (1, '2026-07-28', 'shipped', 1)");
});

for (const [colorScheme, width, height] of [['light', 1440, 900], ['dark', 390, 844]] as const) {
  test(`every lens is accessible and fits the screen: ${colorScheme}, ${width} wide`, async ({ partscope, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    await partscope.run("ALTER TABLE demo.orders UPDATE status = 'lost' WHERE id = 5; SIM WAIT 5 SECOND");
    await partscope.submit('SELECT * FROM demo.orders FINAL WHERE id > 5');
    await expect(partscope.output).toContainText('5 rows');
    for (const lens of ['Rows', 'Index', 'Files', 'Merge tree', 'Queue']) {
      await partscope.lens(lens);
      await partscope.expectAccessible();
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    }
  });
}
