// Nothing leaves the browser, and what comes into it stays text.
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, Partscope, test } from './partscope';
import { Review } from './review-page';

const MARKUP = '<img src=x id=injected>';

test('every mode asks only for the files of one release, and tells the host nothing', async ({ partscope, page, context }) => {
  const requests: string[] = [];
  context.on('request', (request) => /^(blob|data):/.test(request.url()) || requests.push(`${request.method()} ${request.url()}`));
  await partscope.open();
  await partscope.run("SELECT 'secret'");
  await expect(partscope.output).toContainText('secret');
  await page.goto(await partscope.shared('Link'));
  await expect(page.getByRole('alert')).toContainText('came from a link');
  const review = new Review(page, partscope.url);
  await review.open();
  await review.press('Example');
  await review.settled();

  // The folder is named after its contents, so no cache can pair the page with another release's worker.
  const site = new URL('../../dist/', import.meta.url);
  const [folder, ...others] = readdirSync(site).filter((name) => name !== 'index.html');
  expect([folder, others]).toEqual([expect.stringMatching(/^assets-[\da-f]{12}$/), []]);
  const files = ['', ...readdirSync(new URL(`${folder}/`, site)).map((name) => `${folder}/${name}`)];
  expect(files.map((file) => `GET ${partscope.url}${file}`)).toEqual(expect.arrayContaining(requests));
  expect(requests).toContain(`GET ${partscope.url}${folder}/partscope-engine_bg.wasm`);
  expect(await context.cookies()).toEqual([]);
});

test('the Content-Security-Policy keeps the page and the worker from another origin', async ({ page, browser, siteUrl }) => {
  const received: string[] = [];
  const server = createServer((request, response) => {
    received.push(request.url ?? '');
    response.writeHead(200, { 'Access-Control-Allow-Origin': '*' }).end();
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  const other = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const reaches = (url: string) => fetch(url).then(() => true, () => false);
  try {
    await new Partscope(page, siteUrl).open();
    expect(await page.evaluate(reaches, `${other}/page`)).toBe(false);
    expect(await page.workers()[0]?.evaluate(reaches, `${other}/worker`)).toBe(false);
    const refused = await page.evaluate((url) => {
      const directives: string[] = [];
      const add = (tag: string, properties: object) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
      for (const tag of ['img', 'script', 'iframe']) add(tag, { src: url });
      add('link', { rel: 'stylesheet', href: url });
      add('script', { textContent: 'document.title = "inline"' });
      (add('form', { action: url }) as HTMLFormElement).submit();
      return new Promise<string[]>((resolve) => {
        document.addEventListener('securitypolicyviolation', (event) => directives.push(event.effectiveDirective) === 6 && resolve(directives));
      });
    }, `${other}/element`);
    expect(refused.sort()).toEqual(['form-action', 'frame-src', 'img-src', 'script-src-elem', 'script-src-elem', 'style-src-elem']);

    // Without the policy, the same request arrives.
    const free = await browser.newPage({ bypassCSP: true });
    await free.goto(siteUrl);
    expect(await free.evaluate(reaches, `${other}/free`)).toBe(true);
    await free.close();
    expect(received).toEqual(['/free']);
  } finally {
    server.close();
  }
});

test('markup in names, values, errors, links and saved sessions stays text', async ({ partscope, page }) => {
  const expectInert = async (within: string) => {
    await expect(page.locator(within).first()).toContainText(MARKUP);
    await expect(page.locator('#injected')).toHaveCount(0);
  };
  const name = `\`${MARKUP}\``;
  await partscope.openSandbox();
  await partscope.submit(`CREATE TABLE ${name} (${name} String) ENGINE = MergeTree ORDER BY ${name};
    INSERT INTO ${name} VALUES ('${MARKUP}'); SELECT * FROM ${name}`);
  await expectInert('.grid');
  await page.goto(await partscope.shared('Link'));
  await expect(page.getByRole('alert')).toContainText('came from a link');
  await page.keyboard.press('Escape');
  await partscope.stage.locator('.row').first().click();
  for (const lens of ['Index', 'Files', 'Merge tree', 'Queue', 'Rows']) {
    await partscope.lens(lens);
    await expectInert('.theatre');
  }
  await page.getByText('Earlier sessions', { exact: true }).click();
  await expectInert('.drafts');
  await partscope.submit(`SELECT ${name}`);
  await expectInert('.output .problem');
  await partscope.open(`#learn/${MARKUP}/1`);
  await expectInert('.contents .problem');
});
