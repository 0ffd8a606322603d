//go:build conformance

// Package release_test uses what `make release` and `go install` give, away from the checkout.
package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/test/harness"
)

const version = "v9.8.7-test.1"

var suite harness.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is missing from:\n%s", want, text)
	}
}

func TestReleasedProgramsWorkAwayFromTheCheckout(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	away := t.TempDir()
	t.Chdir(away)

	platforms := "linux/" + runtime.GOARCH
	if runtime.GOOS != "linux" {
		platforms += " " + runtime.GOOS + "/" + runtime.GOARCH
	}
	run(t, "make", "-C", root, "release", "VERSION="+version, "PLATFORMS="+platforms, "DIST="+away)
	archive := fmt.Sprintf("weft_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	chart := "weft-" + version[1:] + ".tgz"
	for _, name := range []string{archive, chart, "weft_" + version + "_image.tar"} {
		contains(t, read(t, "weft_"+version+"_checksums.txt"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, name))), name))
	}
	run(t, "tar", "-xzf", archive)
	contains(t, run(t, "./kubectl-weft", "version"), version)

	run(t, "git", "clone", "--quiet", root, "clone")
	t.Setenv("GOBIN", filepath.Join(away, "gobin"))
	run(t, "go", "install", "-C", "clone", "./cmd/weft")
	must(t, os.RemoveAll("clone"))

	// The sandbox takes its chart, programs and IAM policy from the nearest directory that has charts/weft.
	must(t, os.Mkdir("charts", 0o700))
	run(t, "tar", "-xzf", chart, "-C", "charts")
	for _, dir := range []string{"bin", "deploy"} {
		must(t, os.Symlink(filepath.Join(root, dir), dir))
	}

	job := read(t, filepath.Join(root, "examples", "jobs", "indexed-job.yaml"))
	for name, program := range map[string]string{"archive": "weft", "go install": "gobin/weft"} {
		t.Run(name, func(t *testing.T) {
			program := filepath.Join(away, program)
			contains(t, run(t, program, "plan", "-f", filepath.Join(root, "examples", "nccl-test.yaml")), "p4d.24xlarge")

			t.Setenv("WEFT_BINARY", program)
			env := suite.New(t, harness.Options{})
			contains(t, env.Kubectl("get", "deployment", "weft", "--namespace", sandbox.Namespace, "--output", "wide"), "weft:"+version)
			env.CreateYAML(job)
			env.WaitForPods(4, corev1.PodRunning)
			contains(t, read(t, env.Controller().Log), fmt.Sprintf(`"version":%q`, strings.TrimSpace(run(t, program, "version"))))
		})
	}
	t.Run("upgrade and uninstall", func(t *testing.T) {
		t.Setenv("WEFT_BINARY", filepath.Join(away, "weft"))
		upgradeAndUninstall(t, chart, job)
	})
}

// upgradeAndUninstall follows docs/upgrade.md.
func upgradeAndUninstall(t *testing.T, chart, job string) {
	env := suite.New(t, harness.Options{})
	helm := func(args ...string) string {
		output, err := env.Sandbox.Run(env.Context(), "helm", append(args, "--namespace", sandbox.Namespace)...)
		must(t, err)
		return output
	}
	objects := env.CreateYAML(job)
	env.WaitForPods(4, corev1.PodRunning)

	must(t, os.WriteFile("crds.yaml", []byte(helm("show", "crds", chart)), 0o600))
	env.Kubectl("apply", "--server-side", "--force-conflicts", "--filename", "crds.yaml")
	helm("upgrade", "weft", chart, "--reset-then-reuse-values")
	env.RestartController()
	env.Consistently(3*time.Second, func() error {
		if all, live := len(env.Cloud.Instances()), len(env.LiveInstances()); all != 4 || live != 4 {
			return fmt.Errorf("after the upgrade, %d instances run of %d ever launched", live, all)
		}
		return nil
	})

	env.Kubectl("delete", "job", objects[0].GetName(), "--namespace", env.Namespace)
	env.Kubectl("delete", "efanodepools", "--all", "--timeout=1m")
	env.Kubectl("delete", "efanodeclasses", "--all", "--timeout=1m")
	if instances, templates := len(env.LiveInstances()), len(env.Cloud.LaunchTemplates()); instances+templates > 0 {
		t.Errorf("%d instances and %d templates outlived the pools and classes", instances, templates)
	}
	env.EventuallyWithin(90*time.Second, func() error {
		if groups := env.Cloud.PlacementGroups(); len(groups) > 0 {
			return fmt.Errorf("placement groups are left: %v", groups)
		}
		return nil
	})
	env.Controller().Stop()
	helm("uninstall", "weft")
	env.Kubectl("delete", "--filename", "crds.yaml", "--timeout=1m")
}
