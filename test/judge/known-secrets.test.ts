import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { call } from '../../src/demo/scripted-model.ts';
import { formatCommand } from '../../src/engine/argv.ts';
import { clip } from '../../src/engine/text.ts';
import { learnSecrets, maskKnownSecrets } from '../../src/judge/known-secrets.ts';
import { redact } from '../../src/judge/redact.ts';
import { scratchProject, scriptModel } from '../support/project.ts';
import { scratchDir, writeFiles } from '../support/scratch.ts';

test.each([
  ['DEPLOY_TOKEN', 'correct horse battery'],
  ['OPENWEATHER_KEY', 'swordfish'],
  ['DB_PASS', 'p(a)$$+w.rd'],
  ['stripeApiKey', '48151623'],
  ['AWS_SECRET_ACCESS_KEY', '/JalrXUtnFEMIK7MDENG/bPxRfiCY'],
])('the value of %s is masked wherever it stands', (name, value) => {
  learnSecrets({ [name]: value });
  expect(redact(`got "${value}", twice: ${value}`)).toBe('got "[redacted]", twice: [redacted]');
  expect(redact(`?q=${encodeURIComponent(value)}&b=${btoa(value)}`)).toMatch(/^\?q=\[redacted\]&b=\[redacted\]=*$/);
});

test.each([
  ['PWD', '/home/ann/project'],
  ['SSH_AUTH_SOCK', '/run/agent.1234'],
  ['GOOGLE_APPLICATION_CREDENTIALS', '/home/ann/keys/service.json'],
  ['GIT_AUTHOR_NAME', 'Somebody'],
  ['GIT_CONFIG_KEY_0', 'user.email'],
  ['POSTGRES_PASSWORD', 'postgres'],
  ['MAX_THINKING_TOKENS', '128000'],
  ['DATABASE_URL', 'postgres://shopfront:shopfront@localhost/shopfront'],
  ['API_KEY', 'true'],
  ['LIST_URL', 'https://example.com/?sort_key=created'],
  ['COMMIT_MESSAGE', 'auth: improve the token: rotation'],
])('%s=%s is no secret', (name, value) => {
  learnSecrets({ [name]: value });
  expect(maskKnownSecrets(`saw ${value}`)).toBe(`saw ${value}`);
});

test.each([
  ['PGPASS=threetree', 'threetree'],
  ['my.api-key=dotted-name', 'dotted-name'],
  ['SECRET_KEY_BASE=/slash!first', '/slash!first'],
  ['SMTP_PASS: after-a-colon', 'after-a-colon'],
  ['API_TOKEN=overwritten-one\nAPI_TOKEN=x', 'overwritten-one'],
  ['# OLD_TOKEN=commented-out', 'commented-out'],
  ['export A=1; export B_TOKEN=second-on-line', 'second-on-line'],
  ['CONNECTION="Server=h;User Id=sa;Password=sunshine;"', 'sunshine'],
  ['JDBC_URL=jdbc:mysql://h/db?user=a&password=eight-ball', 'eight-ball'],
  ['ACCOUNT={"private_key":"inside-json","client":"x"}', 'inside-json'],
  ['CUSTOM_HEADERS=x-api-key: in-a-header', 'in-a-header'],
  ['REMOTE=https://token-as-a-user@example.com/x.git', 'token-as-a-user'],
  ['API_KEYS=first-of-two,second-of-two', 'second-of-two'],
  ['BASIC_AUTH=admin:afteradmin', 'afteradmin'],
  [Buffer.from('\ufeffWIN_TOKEN=saved-wide\r\n', 'utf16le'), 'saved-wide'],
])('the secret in %s is masked when it is printed alone', (text, secret) => {
  learnSecrets({}, scratchDir({ '.devcontainer/.env_local': text }));
  expect(maskKnownSecrets(`saw ${secret}`)).toBe('saw [redacted]');
});

test('the words of a comment in a .env file are no secret', () => {
  learnSecrets({}, scratchDir({ '.env': '# API_KEY: generate\n# token = whatever you were sent\n' }));
  expect(maskKnownSecrets('generate whatever')).toBe('generate whatever');
});

test('a .env file whose lines end in CR alone is read', () => {
  learnSecrets({}, scratchDir({ '.env': '# local\rA_TOKEN=gooseberry\rB_TOKEN=elderflower\r' }));
  expect(maskKnownSecrets('gooseberry elderflower')).toBe('[redacted] [redacted]');
});

test('.env files are read as people save them, in subfolders too, and again when they change', () => {
  const root = scratchDir({
    '.env': '\ufeffFIRST_SECRET=marmalade\r\n\r\n# note\r\nexport B_TOKEN="two worlds" # why\r\nC_KEY=left#right9\r\n',
    'apps/api/.env.local':
      'MAPS=9f86d081884c7d659a2feaa0\nURL=amqp://app:r%40bbit-hole@mq\nMODEL=claude-haiku-4-5-20251001\n',
    'packages/storefront/.env': 'DB_PASSWORD=storefront',
    '.env.example': 'D_TOKEN=fill-this-in\n',
  });
  learnSecrets({}, root);
  const secrets = ['marmalade', 'two worlds', 'left#right9', '9f86d081884c7d659a2feaa0', 'r@bbit-hole'];
  expect(secrets.map(redact)).toEqual(secrets.map(() => '[redacted]'));
  const harmless = 'claude-haiku-4-5-20251001 packages/storefront fill-this-in marmalades tangerine';
  expect(redact(harmless)).toBe(harmless);
  writeFiles(root, { '.env': 'FIRST_SECRET=tangerine' });
  learnSecrets({}, root);
  expect(redact('marmalade tangerine')).toBe('[redacted] [redacted]');
});

test('a value that was cut short for display is masked too', () => {
  learnSecrets({ CUT_TOKEN: 'lighthouse-keeper-of-the-north' });
  expect(redact(clip('deploy --as=lighthouse-keeper-of-the-north', 28))).toBe('deploy --as=[redacted]…');
});

test('an upper-case key is masked by its name alone', () => {
  expect(redact('OTHER_KEY=0a1b2c3d4e cache_key=user12345 SORT_KEY=name')).toBe(
    'OTHER_KEY=[redacted] cache_key=user12345 SORT_KEY=name',
  );
});

test('what a failing test prints of the environment and .env reaches no log, journal, prompt or output', async () => {
  const project = scratchProject({
    '.gitignore': '.env\n',
    'src/a.txt': '',
    'check.cjs': `console.log('sent', process.env.DEPLOY_TOKEN, require('fs').readFileSync('.env', 'utf8')); process.exit(1)`,
  });
  project.write({ '.env': 'OPENWEATHER_KEY=drizzleandfog\n' });
  const requests = await scriptModel(project, ({ news }) => (news.includes('sent') ? 'I give up.' : call('step_done')));
  project.env.DEPLOY_TOKEN = 'plain-words-only';
  const directive = scratchDir({
    'go.yaml': JSON.stringify({
      version: 1,
      author: { name: 'test' },
      authority: { type: 'issue', reference: 1 },
      preapproved: { manifest: { goal: 'Fix it', allowed_paths: ['src'], checks: ['node check.cjs'] } },
    }),
  });
  const args = ['run', 'Fix it', '--pipeline', 'quick', '--headless', '--directive', join(directive, 'go.yaml')];
  const outputs = [await project.cli(args), await project.cli(['show']), await project.cli(['report'])];
  const state = project.store().project.runsDir;
  const files = readdirSync(state, { recursive: true })
    .map((name) => join(state, name))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'utf8'));
  const prompts = JSON.stringify(requests.map(({ body }) => body));
  expect(prompts, JSON.stringify(outputs[0])).toContain('sent [redacted] OPENWEATHER_KEY=[redacted]');
  expect([prompts, JSON.stringify(outputs), ...files].join('\n')).not.toMatch(/plain-words-only|drizzleandfog/);
});

test('a value is masked in an HTML or XML report too', () => {
  learnSecrets({ SMTP_PASSWORD: 'fish&"chips"<3' });
  expect(maskKnownSecrets('<f m="fish&amp;&quot;chips&quot;&lt;3">fish&amp;"chips"&lt;3</f>')).toBe(
    '<f m="[redacted]">[redacted]</f>',
  );
});

test.each([
  ['quoted for a shell', "o'clock $harp", (value) => formatCommand(['echo', value]), "echo '[redacted]'"],
  ["in Node's or Python's quotes", `it's "a" \`b\``, inspect, "'[redacted]'"],
  ['in a form', 'open sesame!', (value) => `${new URLSearchParams({ q: value })}`, 'q=[redacted]'],
  ['in a URL inside a URL', 'halibut', (value) => encodeURIComponent(`/in?q=${value}`), '%2Fin%3Fq%3D[redacted]'],
  ['in colour', 'haddock', (value) => `\x1b[31m${value}\x1b[0m`, '\x1b[31m[redacted]\x1b[0m'],
  ['cut after a space', 'mind the gap between trains', (value) => clip(`say ${value}`, 21), 'say [redacted]…'],
  [
    'cut in the middle, as pytest does',
    'harbour-pilot-of-the-southern-sound',
    (value) => `assert '${value.slice(0, 12)}...${value.slice(-13)}' == ''`,
    "assert '[redacted]' == ''",
  ],
])('a value is masked when it is %s', (_, value, print, masked) => {
  learnSecrets({ SOME_PASSWORD: value });
  expect(maskKnownSecrets(print(value))).toBe(masked);
});

test.each(['', 'a', 'ab'])('a value is masked inside base64, after "%s:"', (user) => {
  learnSecrets({ SOME_PASSWORD: 'under-the-doormat' });
  expect(maskKnownSecrets(btoa(`${user}:under-the-doormat\n`))).toMatch(/^\w{0,5}\[redacted\][\w=]{0,5}$/);
});

test.each([
  [String.raw`A_PASSWORD="say \"when\" twice"`, 'say "when" twice'],
  [String.raw`A_PASSWORD=top\$dollar`, 'top$dollar'],
  ['A_PASSWORD=bottom$$dollar', 'bottom$dollar'],
])('%s is masked as a program reads it', (text, secret) => {
  learnSecrets({}, scratchDir({ '.env': text }));
  expect(maskKnownSecrets(`saw ${secret}`)).toBe('saw [redacted]');
});

test('three dots after what many values begin with are left alone', () => {
  learnSecrets({ SOME_WEBHOOK: 'https://example.com/9f86d081884c7d659a2feaa0' });
  expect(maskKnownSecrets('see https://... or https://example.com/...')).toBe(
    'see https://... or https://example.com/...',
  );
});
