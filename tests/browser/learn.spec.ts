// Learn mode: both headline lessons from end to end, and the ways in and out of a lesson.
import { readFile } from 'node:fs/promises';
import { expect, type Partscope, test } from './partscope';

const title = ({ page }: Partscope) => page.locator('.step-title');
const outcome = ({ page }: Partscope) => page.locator('.outcome');

async function run(partscope: Partscope, label = 'Run') {
  await partscope.press(label);
  await expect(outcome(partscope)).toBeVisible();
}

async function next(partscope: Partscope, heading: string) {
  await partscope.press('Next');
  await expect(title(partscope)).toHaveText(heading);
}

async function download(partscope: Partscope, button: string): Promise<string> {
  const [file] = await Promise.all([partscope.page.waitForEvent('download'), partscope.press(button)]);
  return readFile(await file.path(), 'utf8');
}

async function drop({ page }: Partscope, name: string, text: string) {
  await page.evaluate(
    (file) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([file.text], file.name));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
    },
    { name, text },
  );
}

test('a first visit walks through the duplicate that stays', async ({ partscope, page }) => {
  const rows = (selector: string) => partscope.stage.locator(selector);
  await partscope.open();
  await expect(title(partscope)).toHaveText('One order, written twice');
  await partscope.expectRows(rows('.row'), ['1 placed 2026-08-03', '2 placed 2026-08-04', '3 placed 2026-08-05']);
  await expect(page.getByText('Order 2 is there')).toHaveCount(0);
  await partscope.expectAccessible();

  await page.getByRole('radio', { name: 'the new row replaces the old' }).check();
  await run(partscope);
  await expect(outcome(partscope)).toContainText('Not what you predicted');
  await expect(page.locator('.option.right')).toContainText('both rows are there');
  await partscope.expectRows(rows('.row.hit'), ['2 placed 2026-08-04', '2 paid 2026-08-06']);
  await partscope.press('a new folder');
  await expect(partscope.why).toContainText('202608_2_2_1');
  await partscope.press('part');
  await expect(page.getByText('A directory of rows')).toBeVisible();
  await page.keyboard.press('Escape');

  await next(partscope, 'Ask for the final answer');
  await run(partscope);
  await partscope.expectRows(rows('.row.tone-replaced'), ['2 placed 2026-08-04']);

  await next(partscope, 'Surely it goes away by itself');
  await page.getByRole('radio', { name: 'have not merged' }).check();
  await run(partscope);
  await expect(outcome(partscope)).toContainText('Just as you predicted');
  await expect(partscope.timeline).toContainText('30 d');
  await partscope.expectParts(['202608_1_1_1', '202608_2_2_1']);

  await next(partscope, 'Force the merge');
  await run(partscope);
  await partscope.expectParts(['202608_1_2_2']);

  await next(partscope, 'A duplicate that no merge removes');
  await run(partscope);
  await partscope.expectRows(rows('[data-partition="202608"] .row.hit'), ['3 placed 2026-08-05']);
  await partscope.expectRows(rows('[data-partition="202609"] .row.hit'), ['3 shipped 2026-09-02']);

  await next(partscope, 'Challenge: one row for each order');
  await run(partscope, 'Check my answer');
  await expect(page.locator('.verdict')).toContainText('Not yet');
  await expect(page.locator('.verdict tbody tr')).toHaveText([/only yours1placed/, /only yours3placed/]);
  await partscope.expectAccessible();
  // Not the lesson's own solution.
  await partscope.submit(`CREATE TABLE orders_fixed ENGINE = ReplacingMergeTree(updated) PARTITION BY id % 2 ORDER BY id
    AS SELECT * FROM orders`);
  await expect(page.locator('.verdict')).toContainText('Solved');

  await partscope.open('?again');
  await expect(title(partscope)).toHaveText('Challenge: one row for each order');
  await partscope.press('All lessons');
  await expect(page.locator('.lesson-entry.finished strong')).toHaveText(['Why is my duplicate still there?']);
  await partscope.expectAccessible();
});

test('the rollback hits the wrong rows, and then the right ones', async ({ partscope, page }) => {
  const hits = partscope.stage.locator('.row.hit');
  await page.emulateMedia({ colorScheme: 'dark' });
  await partscope.open('#learn/rollback');
  await run(partscope);
  await partscope.expectRows(hits, ['4 25 0 935', '5 60 0 940', '6 10 0 945', '7 85 0 950']);

  await next(partscope, 'Patch it in place');
  await run(partscope);
  const patched = partscope.part('all_1_1_0_2');
  await expect(patched.locator('.file.tone-rewritten.pointed .file-name')).toHaveText(['placed_at.bin']);
  await expect(patched.locator('.file.tone-linked .file-name')).toHaveText(['amount.bin', 'id.bin', 'settled_at.bin']);

  await next(partscope, 'Undo it');
  await run(partscope);
  await partscope.expectRows(hits, ['1 40 905→0 905', '2 15 910→0 910', '8 30 955→0 955']);
  await partscope.expectAccessible();

  await next(partscope, 'Write down the rows first');
  await run(partscope);
  await next(partscope, 'Undo it by the list');
  await run(partscope);
  await partscope.expectRows(hits, ['4 25 935→0 935', '5 60 940→0 940', '6 10 945→0 945', '7 85 950→0 950']);

  await next(partscope, 'The same mistake, a million rows wide');
  await expect(partscope.stage.locator('.row')).toHaveCount(8);
  await run(partscope, 'Run it at full scale');
  await expect(outcome(partscope).locator('td')).toHaveText(['1091487', '105724', '11777']);
  await expect(partscope.stage.getByRole('status')).toContainText('11,777');
  await expect(page.locator('.changed')).toHaveCount(0);

  await next(partscope, 'Challenge: a patch that you can take back');
  await run(partscope, 'Check my answer');
  await expect(page.locator('.goal.met')).toHaveCount(1);
  await page.getByText('A solution').click();
  await partscope.press('Run this solution');
  await expect(page.locator('.verdict')).toContainText('Solved');
});

test('an edited step changes the prose and later steps, and can be undone', async ({ partscope, page }) => {
  await partscope.open();
  await partscope.submit('SELECT nonsense FROM orders');
  await expect(page.getByRole('alert')).toContainText('UNKNOWN_IDENTIFIER');
  await expect(page.locator('.cm-lintRange-error')).toHaveText('nonsense');

  await partscope.submit("INSERT INTO orders VALUES (8, 'placed', '2026-08-09'), (9, 'placed', '2026-08-09')");
  await next(partscope, 'Ask for the final answer');
  await run(partscope);
  await expect(page.locator('.changed ins')).toHaveText(['5', '5']);
  await partscope.press('Undo my edits');
  await expect(partscope.stage.locator('.row')).toHaveCount(4);
});

test('a challenge about files accepts a right answer after the old parts have gone', async ({ partscope, page }) => {
  await partscope.open('#learn/hardlinks/99');
  await partscope.submit("ALTER TABLE orders UPDATE status = 'cancelled' WHERE id = 3; SIM WAIT 1 HOUR");
  await expect(page.locator('.verdict')).toContainText('Solved');
});

test('a lesson and the sandbox keep their own tables', async ({ partscope, page }) => {
  await partscope.open('#learn/duplicates/2');
  await expect(title(partscope)).toHaveText('Ask for the final answer');
  await partscope.run('CREATE TABLE orders (mine UInt8) ENGINE = MergeTree ORDER BY mine; INSERT INTO orders VALUES (7)');
  await partscope.expectParts(['all_1_1_0']);
  await partscope.editor.fill('SELECT mine FROM orders');

  await partscope.press('Learn');
  await partscope.expectParts(['202608_1_1_1', '202608_2_2_1']);
  await partscope.press('Try it in the sandbox');
  await expect(page.locator('.lesson-banner')).toBeVisible();
  await partscope.submit('OPTIMIZE TABLE orders FINAL');
  await partscope.expectParts(['202608_1_2_2']);
  await partscope.press('Back to the lesson');
  await partscope.expectParts(['202608_1_1_1', '202608_2_2_1']);
  expect(page.url()).toContain('#learn/duplicates/2');

  await partscope.press('+1 hour');
  await partscope.press('Put the stage back');
  await expect(partscope.timeline).toContainText('00:00:00');

  await partscope.press('Sandbox');
  await expect(partscope.editor).toHaveText('SELECT mine FROM orders');
  expect(await partscope.run('SELECT * FROM orders')).toBe('7\n');
});

test('a session becomes a lesson, which opens with its markup inert', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run('CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY n; INSERT INTO t VALUES (1); SIM WAIT 1 HOUR; SELECT n FROM t');
  expect(await download(partscope, 'As SQL for a real server')).toMatch(/^CREATE TABLE t [^]*\n-- SIM WAIT 1 HOUR;\n/);
  const lesson = await download(partscope, 'As the start of a lesson');

  await drop(partscope, 'ours.md', lesson.replace('minutes: 5', 'minutes: five'));
  await expect(page.getByRole('alert')).toContainText('ours.md:4:1: minutes is a whole number');

  const markup = '<img src=x onerror=alert(1)> [link](javascript:alert(1)) 你好';
  const buffer = Buffer.from(lesson.replace('Say what is about to happen.', markup));
  await page.getByLabel('Open a lesson file').setInputFiles({ name: 'our 课.md', mimeType: 'text/markdown', buffer });
  await expect(page.locator('.lesson-body')).toContainText('<img src=x onerror=alert(1)> link 你好');
  await expect(page.locator('.lesson :is(img, a)')).toHaveCount(0);

  await page.reload();
  await expect(title(partscope)).toHaveText('Step 1');
  await partscope.expectParts(['all_1_1_0']);
  await partscope.press('All lessons');
  await partscope.press('Remove this lesson');
  await expect(page.getByText('A title')).toHaveCount(0);
});

test('a bad link or spoilt progress still opens the course, also on a phone', async ({ partscope, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await page.addInitScript(() => localStorage.setItem('partscope.progress.v1', '{"finished": 3'));
  await page.goto(`${partscope.url}#learn/no-such-lesson/3`);
  await expect(page.getByRole('alert')).toContainText('There is no lesson no-such-lesson');
  await partscope.press('Back to the lesson');
  await expect(partscope.stage.locator('.row').last()).toBeInViewport();
  await expect(title(partscope)).toBeInViewport();

  await partscope.open('#learn/duplicates/99');
  await expect(title(partscope)).toHaveText('Challenge: one row for each order');
});

test('the whole course plays as it is written', async ({ partscope, page }) => {
  test.setTimeout(600_000);
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  await partscope.open();
  for (let isLast = false; !isLast; ) {
    await expect(title(partscope)).toBeVisible();
    const address = page.url();
    if (await button('Check my answer').isVisible()) {
      await page.getByText('A solution', { exact: true }).click();
      await run(partscope, 'Run this solution');
      await expect(page.locator('.verdict.solved'), address).toBeVisible();
    } else if (await button('Run').isVisible()) await run(partscope);
    await expect(page.locator('.changed, .problem, .predicate .invalid'), address).toHaveCount(0);
    isLast = await button('Finish').isVisible();
    const heading = await title(partscope).elementHandle();
    await page.locator('.lesson-foot .next').click();
    await heading.waitForElementState('hidden');
  }
  await expect(page.locator('.lesson-entry').first()).toBeVisible();
  await expect(page.locator('.lesson-entry:not(.finished)')).toHaveCount(0);
});
