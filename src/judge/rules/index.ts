import { CLOUDS } from './clouds.ts';
import { COMPILED } from './compiled.ts';
import { CONTAINERS } from './containers.ts';
import { DATA } from './data.ts';
import { DATABASES } from './databases.ts';
import { FORGES } from './forges.ts';
import { FORMATTERS } from './formatters.ts';
import { GENERATORS } from './generators.ts';
import { GIT } from './git.ts';
import { INFRASTRUCTURE } from './infrastructure.ts';
import { JAVASCRIPT } from './javascript.ts';
import { KUBERNETES } from './kubernetes.ts';
import { MIGRATIONS } from './migrations.ts';
import { MOBILE } from './mobile.ts';
import { NETWORK } from './network.ts';
import { PLATFORMS } from './platforms.ts';
import { PUBLISHING } from './publishing.ts';
import { PYTHON } from './python.ts';
import { RUBY_PHP } from './ruby-php.ts';
import type { Family } from './rule.ts';
import { SECRETS } from './secrets.ts';
import { SUPERVISION } from './supervision.ts';
import { SYSTEM } from './system.ts';
import { UTILITIES } from './utilities.ts';

/** Where two families know a program, the stricter one comes first. */
export const FAMILIES: readonly Family[] = [
  SUPERVISION,
  SECRETS,
  GIT,
  FORGES,
  PUBLISHING,
  SYSTEM,
  NETWORK,
  DATABASES,
  MIGRATIONS,
  DATA,
  INFRASTRUCTURE,
  KUBERNETES,
  CONTAINERS,
  CLOUDS,
  PLATFORMS,
  MOBILE,
  FORMATTERS,
  GENERATORS,
  JAVASCRIPT,
  PYTHON,
  COMPILED,
  RUBY_PHP,
  UTILITIES,
];
