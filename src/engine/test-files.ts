const TEST_FOLDERS = [
  /^(?:tests?|specs?|e2e|cypress|test[-_]?(?:data|utils?|helpers?|support)|mocks|fixtures|expected|goldens?|snapshots)$/i,
  /^__(?:tests?|mocks|snapshots|fixtures|image_snapshots)__$/,
  // Gradle source sets, .NET and Xcode projects, and folders such as integration-tests.
  /[a-z](?:Tests?|\.(?:Unit|Integration)?Tests?)$|^testFixtures$|[-_]tests$|\.\w+-snapshots$/,
];

const TEST_NAMES = [
  /[._-](?:test|tests|spec|unittest)\.\w+$/i,
  /\.(?:cy|e2e|test-d|tftest)\.\w+$/,
  /^(?:tests?|conftest)\.\w+$|^test_.+\.\w+$|^test-.+\.(?:[cm]?js|r|sh)$/i,
  /(?:\w(?:Tests?|TestCase|Spec|Suite)|[a-z\d]IT|^Test[A-Z]\w*)\.(?:java|kt|scala|groovy|cs|fs|php|swift|m|cpp|hs)$/,
  /^_?(?:test(?:ing)?[-_.]?(?:utils?|helpers?|support|setup)|setup[-_.]?tests?)\.\w+$/i,
  /_SUITE\.erl$|\.(?:snap|ambr|golden|feature|bats|t)$/,
];

const EXPECTED_OUTPUT =
  /(?:^|[._-])(?:expected|golden)(?:[._-][\w.-]*)?\.(?:json|ya?ml|txt|csv|xml|html|out)$|\.expected$/i;

const PROSE = /\.(?:md|mdx|rst|adoc)$/i;
const NOT_CODE = /\.(?:md|mdx|rst|adoc|txt|json|ya?ml|toml|html|pdf)$/i;

/** Whether a path is a test, or data that tests compare against. */
export function isTestFile(path: string): boolean {
  const folders = path.split('/');
  const name = folders.pop() ?? '';
  if (EXPECTED_OUTPUT.test(name)) return true;
  if (!NOT_CODE.test(name) && TEST_NAMES.some((pattern) => pattern.test(name))) return true;
  // `spec/` holds RSpec tests in one project and written specifications in the next.
  const candidates = PROSE.test(name) ? folders.filter((folder) => !/^specs?$/i.test(folder)) : folders;
  return candidates.some((folder) => TEST_FOLDERS.some((pattern) => pattern.test(folder)));
}
