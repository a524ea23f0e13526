import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redact, redactProse } from '../../src/judge/redact.ts';

// Built from pieces, so that no scanner takes this file for a leak.
const filler = (length) => 'aB3dE6gH9j'.repeat(20).slice(0, length);
const keyLine = (word) => `-----${word} OPENSSH PRIVATE KEY-----`;

test.each([
  ...[
    'ghp_',
    'gho_',
    'github_pat_',
    'glpat-',
    'xoxb-',
    'AIza',
    'ya29.',
    'sk_live_',
    'rk_test_',
    'whsec_',
    'npm_',
    'sk-ant-api03-',
    'sk-proj-',
  ].map((prefix) => prefix + filler(40)),
  `AKIA${filler(16).toUpperCase()}`,
  `eyJ${filler(20)}.eyJ${filler(30)}.${filler(43)}`,
  `${keyLine('BEGIN')}\n${filler(70)}\n${filler(6)}==\n${keyLine('END')}`,
  `${keyLine('BEGIN')}\r\n${filler(70)}\r\n${keyLine('END')}`,
  `${keyLine('BEGIN')}\\n${filler(70)}\\n${keyLine('END')}`,
  `${keyLine('BEGIN')}\n${filler(70)}`,
])('masks %j whole', (secret) => {
  expect(redact(`before "${secret}" after`)).toBe('before "[redacted]" after');
  expect(redact(`line\\n${secret}`)).toBe('line\\n[redacted]');
});

test.each([
  ['postgres://app:§@db.example.com/app', 'p@ss!w0rd'],
  ['redis://:§@cache:6379', 'hunter'],
  ['curl -H "Authorization: Bearer §" https://example.com', 'opaque'],
  ['{"authorization": "Basic §"}', 'dXNlcjpwYXNz'],
  ['sent bearer § to it', filler(20)],
  ['PASSWORD=§ npm start', 'hunter'],
  ['password=§', 'password'],
  ['export DB_PASSWORD="§"', 'two words'],
  ["PGPASSWORD='§' psql", 'x'],
  ['AWS_SECRET_ACCESS_KEY=§', `${filler(20)}/+${filler(18)}`],
  ['aws_secret_access_key = §', filler(40)],
  ['{"api_key": "§", "user": "ann"}', filler(16)],
  ['{\\"password\\":\\"§\\"}', 'hunter'],
  ['password: §', 'hunter2'],
  ['POSTGRES_PASSWORD: §', 'hunter'],
  ['//registry.example.com/:_authToken=§', filler(24)],
  ['https://example.com/a?access_token=§&page=2', filler(12)],
  ['SESSION_TOKEN=§', filler(200).repeat(6)],
  ['https://hooks.slack.com/services/§', `T000/B000/${filler(24)}`],
  ['curl -u ann:§ https://example.com', 'hunter'],
  ['mysql -u root -p§ app', 'hunter'],
  ['login --password § now', 'hunter2'],
])('masks the value in %s', (text, secret) => {
  expect(redact(text.replace('§', secret))).toBe(text.replace('§', '[redacted]'));
});

test.each([
  'commit 3ad062f9c1b54e0d8a7766554433221100ffeedd and sha256:9f86d081884c7d659a2feaa0c55ad015',
  '550e8400-e29b-41d4-a716-446655440000',
  'https://example.com:8080/users/@ann and git@example.com:app/app.git',
  'interface Login { password: string; token: string }',
  'const token = await nextToken(); if (password === other) return;',
  'connect(password=password, token=self.token, secret=load())',
  'PASSWORD=$DB_PASSWORD TOKEN="${TOKEN}" curl -H "Authorization: Bearer $TOKEN"',
  'The bearer of bad news forgot the password: see the secret plan.',
  'max_tokens=4096, task-management-for-long-running-background-jobs',
  'Unexpected token: "}" at line 3; 12 passed, 0 failed',
])('leaves %j alone', (text) => {
  expect(redact(text)).toBe(text);
});

test('a mask is never masked again', () => {
  const piece = fc.constantFrom(
    'PASSWORD',
    'token',
    '=',
    ': ',
    '"',
    ' ',
    'Bearer ',
    '://a:',
    '@',
    'x1',
    filler(30),
    'ghp_',
    '\n',
  );
  const texts = fc.array(piece, { maxLength: 8 }).map((pieces) => redact(pieces.join('')));
  fc.assert(
    fc.property(texts, (once) => !/\[redacted\]\]|\[\[redacted/.test(redact(once))),
    { seed: 4, numRuns: 3000 },
  );
});

test.each([
  'a',
  'eyJ',
  'eyJaaaaaaaaa-',
  '://a:',
  'password="',
  'token ',
  'curl ',
  keyLine('BEGIN'),
  `${keyLine('BEGIN')}\n${filler(99)} `,
])('gets through two megabytes of %j', (piece) => {
  expect(redact(`${piece.repeat(2e6 / piece.length)}\nend`)).toMatch(/end$|\[redacted\]$/);
});

test('a command inside a setting is never hidden', () => {
  const command = 'PASSWORD="x$(./fetch-it)" npm test';
  expect(redact(command)).toBe(command);
});

test('prose keeps its examples, and loses its secrets', () => {
  const examples = 'Reject password="short"; make /items?page_token=abc work';
  expect(redactProse(`${examples} with PASSWORD=x, password=hunter2`)).toBe(
    `${examples} with PASSWORD=[redacted], password=[redacted]`,
  );
});
