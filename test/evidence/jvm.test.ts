import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchDir } from '../support/scratch.ts';
import { run } from './support.ts';

const DEBIAN_LIBRARIES = '/usr/share/maven-repo';
const FILE = 'src/test/java/shop/SumTest.java';
const SOURCE = {
  [FILE]: `package shop;
import org.junit.*;
public class SumTest {
  @Test public void adds() {}
  @Test @Ignore public void later() {}
  @Test public void subtracts() { Assert.assertNull(System.getenv("BROKEN")); }
}`,
};
const results = (last) =>
  [
    `passed ${FILE} > shop.SumTest > adds`,
    `skipped ${FILE} > shop.SumTest > later`,
    `${last} ${FILE} > shop.SumTest > subtracts`,
  ].sort();

describe.skipIf(!existsSync(DEBIAN_LIBRARIES))("with Debian's Java libraries", () => {
  test('Maven, whose old reports are not read again', async () => {
    const plugin = (name) =>
      `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${newest(`org/apache/maven/plugins/maven-${name}-plugin`)}</version></plugin>`;
    const root = scratchDir({
      ...SOURCE,
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
        <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
        <build><plugins>${['resources', 'compiler', 'surefire'].map(plugin).join('')}</plugins></build></project>`,
    });
    const repository = join(scratchDir(), 'repository');
    cpSync(DEBIAN_LIBRARIES, repository, { recursive: true });
    const maven = `mvn -o -q -Dmaven.repo.local=${repository} test`;
    const { lines, report, tail } = await run(root, `BROKEN=1 ${maven}`);
    expect(lines, tail).toEqual(results('failed'));
    expect(report.runners).toEqual(['maven']);
    expect((await run(root, 'true')).report).toEqual({ kind: 'exit-code-only' });
  });

  test('Gradle, also when it finds the tests up to date', async () => {
    const root = scratchDir({
      ...SOURCE,
      'build.gradle': `apply plugin: 'java'
        sourceSets.test.compileClasspath += files('/usr/share/java/junit4.jar')
        sourceSets.test.runtimeClasspath += files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')`,
    });
    const gradle = `gradle --offline --no-daemon -g ${scratchDir()} test`;
    const first = await run(root, gradle);
    expect(first.lines, first.tail).toEqual(results('passed'));
    const second = await run(root, gradle);
    expect(second.tail).toContain(':test UP-TO-DATE');
    expect(second.report).toEqual(first.report);
  });
});

function newest(artifact) {
  return readdirSync(join(DEBIAN_LIBRARIES, artifact))
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .at(-1);
}
