import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { open, richPython as python, value } from "./helpers.ts";

const PNG = expect.stringMatching(/^iVBORw0KGgo/);

/** A wheel of one module, `tiny`, so that installs need no index. */
function buildWheel(folder: string) {
  const script = `
import zipfile
with zipfile.ZipFile('tiny-1-py3-none-any.whl', 'w') as wheel:
    wheel.writestr('tiny.py', 'answer = 42')
    wheel.writestr('tiny-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n')
    wheel.writestr('tiny-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
    wheel.writestr('tiny-1.dist-info/RECORD', '')`;
  execFileSync(python!, ["-c", script], { cwd: folder });
  return join(folder, "tiny-1-py3-none-any.whl");
}

describe.skipIf(!python)("with IPython, numpy, pandas, matplotlib and uv", () => {
  test("IPython is loaded by the first cell that needs it", async () => {
    const { shell } = await open({ python });
    expect(await value(shell, "import sys\nOut = n = 3\n{'IPython', 'asyncio'} & set(sys.modules)")).toBe("set()");
    expect(await shell.exec("!echo {n}")).toMatchObject({ ok: true, stdout: "3\n", stderr: "" });
    expect(await value(shell, "lines = !echo a\nlines, Out")).toBe("(['a'], 3)");
    expect(await shell.exec("%time n + 1")).toMatchObject({ repr: "4", stdout: expect.stringContaining("Wall time") });
    expect((await shell.exec("len?")).stdout).toMatch(/^Signature: len/);
    expect((await shell.exec("%%bash\necho $((6 * 7))")).stdout).toBe("42\n");
    expect((await shell.exec("%%capture c\nprint('quiet')")).stdout).toBe("");
    expect(await value(shell, "c.stdout")).toBe("'quiet\\n'");
    expect((await shell.exec("%nope")).error).toContain("`%nope` not found");
    expect((await shell.exec("%%capture\n1/0")).error).toContain("ZeroDivisionError");
    expect((await shell.exec("%time 1/0")).error).toContain("ZeroDivisionError");
    expect((await shell.exec("\n\n!true\n1/0")).error).toContain("line 4, in <module>\n    1/0");
    const branch = await shell.fork();
    expect((await branch.exec("%%bash\necho branch", { timeoutMs: 20_000 })).stdout).toBe("branch\n");
  });

  test("figures, data frames and IPython's displays come as bundles, and saving an empty figure is noted", async () => {
    const { shell } = await open({ python });
    const displays = async (code: string) => {
      const result = await shell.exec(code);
      expect(result.error).toBe("");
      return result.displays;
    };
    const imported = await shell.exec("import matplotlib.pyplot as plt, pandas as pd");
    expect(imported).toMatchObject({ error: "", stderr: expect.not.stringContaining("Fontconfig") });
    for (const end of ["plt.show()", "", "plt.gcf()", "plt.gcf().show()"]) {
      expect(await displays(`plt.plot([1, 2])\n${end}`), end).toMatchObject([{ "image/png": PNG }]);
    }
    const emptySaves = async (code: string) => {
      const { error, stderr } = await shell.exec(code);
      expect(error).toBe("");
      return stderr.split("The figure that was saved is empty").length - 1;
    };
    expect(await emptySaves("plt.plot([1])\nplt.savefig('a.png')\nfig = plt.gcf()")).toBe(0);
    expect(await emptySaves("plt.savefig('a.png')\nplt.close()")).toBe(1);
    expect(await emptySaves("plt.title('t')\nplt.savefig('a.svg', bbox_inches='tight')")).toBe(1);
    expect(await emptySaves("fig.savefig('a.png')\nplt.text(0, 0, 'a')\nplt.savefig('a.png')")).toBe(0);
    expect(await emptySaves("plt.subplots()\nplt.gcf().canvas.draw()")).toBe(0);
    expect(await emptySaves("plt.switch_backend('agg')\nplt.savefig('a.png')")).toBe(1);
    expect(await displays("pd.DataFrame({'a': [1]})")).toEqual([
      { "text/plain": "   a\n0  1", "text/html": expect.stringContaining("<table") },
    ]);
    expect(await displays("from IPython.display import HTML, display\ndisplay(HTML('<b>x</b>'))")).toMatchObject([
      { "text/html": "<b>x</b>" },
    ]);
    expect(await displays("%matplotlib inline\nplt.plot([1])\ndisplay(plt.gcf())")).toMatchObject([
      { "image/png": PNG },
    ]);
  });

  test("numpy is preloaded, crosses exactly, and is reseeded in each shell and branch", async () => {
    const { kernel, shell } = await open({ python, preload: ["numpy.random"] });
    expect(await value(shell, "import sys\n'numpy' in sys.modules, 'numpy' in dir()")).toBe("(True, False)");
    await value(shell, "import numpy as np\nfrom fairlead.tools import echo\nrng = np.random.default_rng(1)");
    expect(await value(shell, "await echo(x=[np.int64(3), np.float32(0.5), np.bool_(1), np.eye(2, dtype=int)])")).toBe(
      "{'x': [3, 0.5, True, [[1, 0], [0, 1]]]}",
    );
    for (const inexact of ["np.int64(2**62)", "np.array([np.nan])", "np.datetime64(1, 'ns')", "np.complex64(1)"]) {
      expect((await shell.exec(`await echo(x=${inexact})`)).error, inexact).toContain("Argument 'x' of echo");
    }
    const [branch, other] = [await shell.fork(), await kernel.openShell()];
    const draws = await Promise.all(
      [shell, branch, other].map((one) => value(one, "import numpy\nnumpy.random.rand()")),
    );
    expect(new Set(draws).size).toBe(3);
    expect(await value(branch, "rng.random()")).not.toBe(await value(shell, "rng.random()"));
  });

  test("an install goes to a venv that inherits the base and is thrown away", async () => {
    const { kernel, shell, cwd } = await open({ python, isolation: "off" });
    const install = `import subprocess\nsubprocess.run(['uv', 'pip', 'install', '--offline', '--no-cache', '${buildWheel(cwd)}'], check=True)`;
    expect(await value(shell, `${install}\nimport tiny\ntiny.answer`)).toBe("42");
    expect(await value(shell, "subprocess.call(['python', '-c', 'import tiny, traitlets'])")).toBe("0");
    expect(kernel.info.disposableInstalls).toBe(true);
    await kernel.close();
    expect(existsSync(dirname(kernel.info.python))).toBe(false);
    const base = await open({ python, venv: false });
    expect(base.kernel.info).toMatchObject({ python, disposableInstalls: false });
    expect((await base.shell.exec("import tiny")).error).toContain("ModuleNotFoundError");
  });

  test("a named venv keeps its installs", async () => {
    const [cwd, venv] = [tempDir(), join(tempDir(), "kept")];
    const first = await open({ python, cwd, venv });
    const install = `import os\nos.system('uv pip install --offline --no-cache ${buildWheel(cwd)}')`;
    expect(await value(first.shell, install)).toBe("0");
    await first.kernel.close();
    expect(await value((await open({ python, venv })).shell, "import tiny\ntiny.answer")).toBe("42");
  });

  test("uv provisions packages, or says why it cannot", async () => {
    const cache = tempDir();
    const options = {
      python,
      uv: join(dirname(python!), "uv"),
      env: { XDG_CACHE_HOME: cache, UV_OFFLINE: "1" },
    };
    const { shell } = await open({ ...options, packages: [`tiny @ file://${buildWheel(cache)}`] });
    expect(await value(shell, "import tiny\ntiny.answer")).toBe("42");
    await expect(
      open({ ...options, packages: [`gone @ file://${cache}/gone-1-py3-none-any.whl`] }),
    ).rejects.toMatchObject({
      code: "provision_failed",
      message: expect.stringContaining("gone"),
    });
  });
});
