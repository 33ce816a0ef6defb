import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ClassArchive } from '../../src/managed-neo4j/class-archive.ts';
import { createNonAsciiDirectory } from './temporary-directory.ts';

/** Creates a `java` command that writes a copy of the class list as the archive. */
function createMockJava(vmDescription) {
  const command = join(createNonAsciiDirectory(), 'java');
  const script = `#!/bin/sh
    for option; do
      case "$option" in
        -XX:SharedClassListFile=*) class_list=\${option#*=} ;;
        -XX:SharedArchiveFile=*) archive=\${option#*=} ;;
      esac
    done
    cp "$class_list" "$archive"`;
  writeFileSync(command, script, { mode: 0o755 });
  return { command, vmDescription };
}

test('an archive is written once for each release of Java, and replaces the older one', async () => {
  const [cacheDirectory, homeDirectory] = [createNonAsciiDirectory(), createNonAsciiDirectory()];
  const jarDirectory = join(cacheDirectory, 'jars');
  mkdirSync(jarDirectory);
  const prepareLaunch = (release) => {
    const java = createMockJava(`${release}, mixed mode, sharing`);
    const archive = new ClassArchive(java, jarDirectory, homeDirectory);
    const [option, path] = archive.prepareLaunchOptions()[0].split('=');
    return { archive, option, path };
  };

  for (const release of ['25.0.1', '25.0.2']) {
    const { archive, option, path: classListPath } = prepareLaunch(release);
    expect(option).toBe('-XX:DumpLoadedClassList');
    writeFileSync(classListPath, `${release}\nan/incomplete/li`);
    await archive.saveToCache();
    expect(archive.isMissing).toBe(true);
    archive.markStarted();
    await archive.saveToCache();
    await archive.removeClassLists();

    const nextLaunch = prepareLaunch(release);
    expect(nextLaunch.option).toBe('-XX:SharedArchiveFile');
    expect(readFileSync(nextLaunch.path, 'utf8')).toBe(`${release}\n`);
    expect(readdirSync(cacheDirectory)).toHaveLength(2);
    expect(readdirSync(homeDirectory)).toEqual([]);
  }
});

test('a Java runtime without class data sharing gets no archive option', () => {
  const directory = createNonAsciiDirectory();
  const archive = new ClassArchive(createMockJava('25.0.1, mixed mode'), directory, directory);
  expect(archive.prepareLaunchOptions()).toEqual([]);
});
