// A small real project for each toolchain, and the packages "first", "second" and "third" for a registry of plain files.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot, tempDir } from "@fairlead/testkit";
import { put } from "./helpers.ts";

export interface Project {
  /** What must be on PATH, and the folder of `.toolchain` that may have it. */
  program: string;
  installedIn?: string;
  /** Most can also publish a later `minor` version, which withdraws the earlier. */
  publish(site: string, url: string, name: string, minor?: number): void;
  /** In the home. Each has a token, which commands must not see. */
  settings(url: string): Record<string, string>;
  files: Record<string, string>;
  /** Adds `$NAME` to the project, and uses it. */
  add: string;
  /** Starts from nothing but the sources and the caches. */
  build: string;
  /** As another project, it leaves `$URL` in the cache, with the login or the token in its path. */
  leaveLogin?: string;
  /** In the home. */
  cache: string;
}

export const TOKEN = "dummy-registry-token";
export const DEBIAN_MAVEN = "/usr/share/maven-repo";
const COMPILER = join(DEBIAN_MAVEN, "org/apache/maven/plugins/maven-compiler-plugin");

/** Runs `script` in a folder that has these files. */
function pack(files: Record<string, string>, script: string, out: string): Buffer {
  const folder = tempDir();
  for (const [name, text] of Object.entries(files)) put(join(folder, name), text);
  execFileSync("sh", ["-ec", script, put(out, "")], { cwd: folder });
  return readFileSync(out);
}
const [TAR, ZIP] = [
  'tar czf "$0" *',
  `python3 -c 'import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as z: [z.write(p) for p in pathlib.Path().rglob("*") if p.is_file()]' "$0"`,
];

const node = {
  publish(site: string, url: string, name: string, minor = 0) {
    const [version, file] = [`1.${minor}.0`, `${name}${minor || ""}.tgz`];
    const files = { "package/package.json": JSON.stringify({ name, version }), "package/index.js": "" };
    const tarball = pack(files, TAR, join(site, file));
    const dist = {
      tarball: `${url}/${file}`,
      shasum: hash("sha1", tarball),
      integrity: `sha512-${hash("sha512", tarball, "base64")}`,
    };
    const versions = { [version]: { name, version, dist } };
    const time = { [version]: "2020-01-01T00:00:00Z" };
    put(join(site, name), JSON.stringify({ name, "dist-tags": { latest: version }, versions, time }));
  },
  settings: (url: string) => ({ ".npmrc": `registry=${url}\naudit=false\n${url.slice(5)}/:_authToken=${TOKEN}\n` }),
  files: {
    "package.json": '{"name":"app"}',
    "main.js": 'Object.keys(require("./package.json").dependencies).forEach(require)',
  },
};

const python = {
  publish(site: string, url: string, name: string, minor = 0) {
    const [wheel, info] = [`${name}-1.${minor}-py3-none-any.whl`, `${name}-1.${minor}.dist-info`];
    const files = {
      [`${name}.py`]: "",
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.${minor}\n`,
      [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`${info}/RECORD`]: "",
    };
    const digest = hash("sha256", pack(files, ZIP, join(site, wheel)));
    put(join(site, "simple", name, "index.html"), `<a href="${url}/${wheel}#sha256=${digest}">${wheel}</a>`);
  },
};

const java = {
  publish(site: string, _url: string, name: string) {
    const base = join(site, `example/${name}/1.0/${name}-1.0`);
    const source = { [`${name}.java`]: `public class ${name} {}` };
    pack(source, `javac -J-XX:TieredStopAtLevel=1 *.java; ${ZIP}`, `${base}.jar`);
    put(`${base}.pom`, pom(name, ""));
  },
};
export const pom = (name: string, rest: string, version = "1.0") =>
  `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>${name}</artifactId><version>${version}</version>${rest}</project>`;

/** Its jar is that text. */
export function publishModule(site: string, name: string, version: string, text: string, stamped = version): void {
  const base = join(site, `example/${name}/${version}/${name}-${stamped}`);
  put(`${base}.pom`, pom(name, `<name>${text}</name>`, version));
  put(`${base}.jar`, text);
}

/** A new build of two snapshots, and the only version of "range" that is still listed. */
export function publishMoving(site: string, number: number, minor = number): void {
  const list = (path: string, xml: string) =>
    put(join(site, "example", path, "maven-metadata.xml"), `<metadata><versioning>${xml}</versioning></metadata>`);
  publishModule(site, "plain", "1-SNAPSHOT", `plain${number}`);
  publishModule(site, "stamped", "1-SNAPSHOT", `stamped${number}`, `1-20200101.000000-${number}`);
  list(
    "stamped/1-SNAPSHOT",
    `<snapshot><timestamp>20200101.000000</timestamp><buildNumber>${number}</buildNumber></snapshot>`,
  );
  publishModule(site, "range", `1.${minor}`, `range${minor}`);
  list("range", `<versions><version>1.${minor}</version></versions>`);
}

const USE_JAVA = 'mkdir -p src/main/java; echo "class Uses$NAME { $NAME it; }" > src/main/java/Uses$NAME.java';
const compiler = existsSync(COMPILER)
  ? readdirSync(COMPILER)
      .sort(new Intl.Collator("en", { numeric: true }).compare)
      .at(-1)
  : "";
export const MVN = `MAVEN_OPTS="$MAVEN_OPTS -XX:TieredStopAtLevel=1" mvn -q -B org.apache.maven.plugins:maven-compiler-plugin:${compiler}:compile`;
// With the options that its build asks for, Gradle starts no second JVM.
export const GRADLE = 'JAVA_OPTS="-Xmx512m -XX:TieredStopAtLevel=1" gradle -q --no-daemon';

export const PROJECTS: Record<string, Project> = {
  npm: {
    ...node,
    program: "npm",
    add: "npm install --no-update-notifier $NAME; node main.js",
    build: "npm ci --offline; node main.js",
    leaveLogin: "npm cache add --no-update-notifier --registry $URL third $URL/third.tgz; rm -r ~/.npm/_logs",
    cache: ".npm/_cacache",
  },
  pnpm: {
    ...node,
    program: "pnpm",
    add: "pnpm add $NAME; node main.js",
    build: "rm -r node_modules; pnpm install --offline --frozen-lockfile; node main.js",
    leaveLogin: "pnpm dlx $URL/third.tgz || :; echo {} > package.json; pnpm add --registry $URL third",
    cache: ".local/share/pnpm/store",
  },
  "yarn 1": {
    ...node,
    program: "yarn",
    installedIn: "builders/yarn",
    settings: (url) => ({ ...node.settings(url), ".yarnrc": `registry "${url}"\ndisable-self-update-check true\n` }),
    add: "yarn add $NAME; node main.js",
    build: "rm -r node_modules; yarn install --offline --frozen-lockfile; node main.js",
    leaveLogin: "yarn add $URL/third.tgz",
    cache: ".cache/yarn",
  },
  "yarn 4": {
    ...node,
    program: "yarn",
    installedIn: "builders/berry",
    settings: (url) => ({
      ".yarnrc.yml": `npmRegistryServer: ${url}\nenableTelemetry: false\nunsafeHttpWhitelist: [127.0.0.1]\nnpmAuthToken: >-\n  ${TOKEN}\n`,
    }),
    files: { ...node.files, "yarn.lock": "" },
    add: "yarn add $NAME; yarn node main.js",
    build: "node -r ./.pnp.cjs main.js",
    leaveLogin: `echo {} > package.json; touch yarn.lock; YARN_NPM_REGISTRY_SERVER=$(echo $URL | sed 's#//.*@#//#') yarn add third`,
    cache: ".yarn/berry/cache",
  },
  pip: {
    ...python,
    program: "pip",
    settings: (url) => ({
      ".config/pip/pip.conf": `[global]\nindex-url = ${url.replace("//", `//me:${TOKEN}@`)}/simple\ntrusted-host = 127.0.0.1\n`,
    }),
    files: {},
    // pip always asks for an index again, but takes a file from its cache.
    add: "pip install --disable-pip-version-check --target lib --report report $NAME; grep -o 'http://[^\"]*whl' report >> wanted",
    build: "rm -r lib; pip install --no-index --target lib -r wanted; cd lib; python3 -c 'import first'",
    leaveLogin: "pip download --disable-pip-version-check -i $URL/simple third",
    cache: ".cache/pip",
  },
  uv: {
    ...python,
    program: "uv",
    installedIn: "python",
    settings: (url) => ({
      ".config/uv/uv.toml": `[[index]]\nurl = "${url.replace("//", `//me:${TOKEN}@`)}/simple"\ndefault = true\n`,
    }),
    files: { "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n' },
    add: 'uv add $NAME; echo "import $NAME" >> main.py',
    build: "rm -r .venv; uv run --offline --locked main.py",
    leaveLogin: `uv pip install --no-config --target . --default-index $URL/simple third
      uv run --no-config --with $URL/third-1.0-py3-none-any.whl true`,
    cache: ".cache/uv",
  },
  cargo: {
    program: "cargo",
    installedIn: "builders/compilers",
    publish(site, url, name, minor = 0) {
      const vers = `1.${minor}.0`;
      const manifest = `[package]\nname = "${name}"\nversion = "${vers}"\nedition = "2021"\n`;
      const files = { [`${name}-${vers}/Cargo.toml`]: manifest, [`${name}-${vers}/src/lib.rs`]: "pub fn f() {}" };
      const cksum = hash("sha256", pack(files, TAR, join(site, name, vers, "download")));
      put(join(site, "config.json"), JSON.stringify({ dl: url }));
      const line = JSON.stringify({ name, vers, deps: [], cksum, features: {} });
      put(join(site, name.slice(0, 2), name.slice(2, 4), name), line);
    },
    settings: (url) => ({
      ".cargo/config.toml": `[source.crates-io]\nreplace-with = "design"\n[registries.design]\nindex = "sparse+${url}/"\ntoken = "${TOKEN}"\n`,
      ".cargo/credentials.toml": `[registry]\ntoken = "${TOKEN}"\n`,
    }),
    files: { "Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n[dependencies]\n', "src/lib.rs": "" },
    add: `echo "$NAME = '1'" >> Cargo.toml; echo "pub use $NAME::f as $NAME;" >> src/lib.rs; cargo build`,
    build: "rm -r target; cargo build --offline",
    leaveLogin: `cargo init -q --lib --name other --vcs none; echo 'third = { version = "1", registry = "other" }' >> Cargo.toml
      CARGO_REGISTRIES_OTHER_INDEX=sparse+$(echo $URL | sed 's#//.*@#//#')/ cargo fetch`,
    cache: ".cargo/registry",
  },
  go: {
    program: "go",
    installedIn: "builders/compilers",
    publish(site, _url, name) {
      const [module, base] = [`example.test/${name}`, join(site, "example.test", name, "@v")];
      const files = { [`${module}@v1.0.0/go.mod`]: `module ${module}\n`, [`${module}@v1.0.0/a.go`]: `package ${name}` };
      pack(files, ZIP, join(base, "v1.0.0.zip"));
      put(join(base, "v1.0.0.mod"), `module ${module}\n`);
      put(join(base, "v1.0.0.info"), '{"Version":"v1.0.0"}');
    },
    settings: (url) => ({
      ".config/go/env": `GOPROXY=${url}\nGOSUMDB=off\nGOAUTH=echo ${TOKEN}\nGOAUTH=netrc\n`,
      ".config/go/telemetry/mode": "off",
      ".netrc": `machine 127.0.0.1 login me password ${TOKEN}\n`,
    }),
    files: { "go.mod": "module app\n\ngo 1.19\n" },
    add: `printf 'package app\\nimport _ "example.test/%s"' $NAME > $NAME.go; go get example.test/$NAME@v1.0.0; go build`,
    build: "GOPROXY=off go build -a",
    cache: "go/pkg/mod",
  },
  Maven: {
    ...java,
    program: compiler ? "mvn" : "Debian's libmaven-compiler-plugin-java",
    settings: (url) => ({
      ".m2/settings.xml": `<settings><!-- <mirrors>${TOKEN}</mirrors> -->
        <servers><server><id>ours</id><username>me</username><password>${TOKEN}</password></server></servers>
        <mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror></mirrors>
        <profiles><profile><id>p</id><properties><gpg.passphrase>${TOKEN}</gpg.passphrase>
          <maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
        </properties></profile></profiles><activeProfiles><activeProfile>p</activeProfile></activeProfiles></settings>`,
    }),
    files: { "pom.xml": pom("app", "<dependencies></dependencies>") },
    // Inside, the registry goes by a name that only the proxy can resolve.
    add: `${USE_JAVA}; [ -z "$https_proxy" ] || sed -i 's#//127.0.0.1#//registry.test#' ~/.m2/settings.xml
      sed -i "s#<dependencies>#&<dependency><groupId>example</groupId><artifactId>$NAME</artifactId><version>1.0</version></dependency>#" pom.xml
      ${MVN}`,
    build: `rm -r target; ${MVN} --offline; ls target/classes/Usesfirst.class`,
    leaveLogin: `echo "<settings><mirrors><mirror><id>b</id><mirrorOf>*</mirrorOf><url>$URL</url></mirror></mirrors></settings>" > s
      ! mvn -q -s s example:missing:1:goal`,
    cache: ".m2/repository",
  },
  Gradle: {
    ...java,
    program: "gradle",
    installedIn: "builders/conda",
    settings: (url) => ({
      ".gradle/init.gradle": `allprojects { repositories { maven { url = "${url}"; allowInsecureProtocol = true } } }`,
      ".gradle/gradle.properties": `repoPassword=${TOKEN}\norg.gradle.jvmargs=-Xmx512m -XX:TieredStopAtLevel=1\n`,
    }),
    files: { "settings.gradle": "", "build.gradle": 'plugins { id "java" }\n' },
    add: `${USE_JAVA}; echo "dependencies { implementation 'example:$NAME:1.0' }" >> build.gradle; ${GRADLE} compileJava`,
    build: `rm -r build; ${GRADLE} compileJava --offline; ls build/classes/java/main/Usesfirst.class`,
    leaveLogin: `echo "apply plugin: 'java'; repositories { clear(); maven { url = '$URL'; allowInsecureProtocol = true } }
      dependencies { implementation 'example:third:1.0', 'example:third:1.0:sources' }" > build.gradle
      ${USE_JAVA}; ! ${GRADLE} compileJava`,
    cache: ".gradle/caches/modules-2",
  },
};

export function searchPath({ installedIn }: Pick<Project, "installedIn">): string {
  return [installedIn ? join(repoRoot, ".toolchain", installedIn, "bin") : [], process.env.PATH].flat().join(":");
}
