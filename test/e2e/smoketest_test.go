package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// smokeTest is the command while it runs.
type smokeTest struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func startSmokeTest(env *h.Env, answer string, args ...string) *smokeTest {
	s := &smokeTest{Cmd: weftCommand(env, append([]string{"smoke-test", "--namespace", env.Namespace}, args...)...)}
	s.Stdin, s.Stdout, s.Stderr = strings.NewReader(answer), &s.stdout, &s.stderr
	env.Must(s.Start())
	return s
}

func (s *smokeTest) wait() ran {
	_ = s.Wait()
	return ran{s.stdout.String(), s.stderr.String(), s.ProcessState.ExitCode()}
}

func leftNothing(env *h.Env) error {
	var jobs batchv1.JobList
	var pools v1beta1.EFANodePoolList
	return errors.Join(env.Client.List(env.Context(), &jobs, client.InNamespace(env.Namespace)), env.Client.List(env.Context(), &pools),
		h.Is("jobs", len(jobs.Items), 0), h.Is("pools", len(pools.Items), 1), h.Is("instances", len(env.LiveInstances()), 0))
}

// endPods reports for the pods as a kubelet would. The sandbox runs no container, so it cannot run the exchange itself.
func endPods(env *h.Env, phase corev1.PodPhase, message string) {
	for _, pod := range env.WaitForPods(2, corev1.PodRunning) {
		patch := fmt.Sprintf(`{"status":{"phase":%q,"containerStatuses":[{"name":"exchange","image":"i","imageID":"","ready":false,"restartCount":0,`+
			`"state":{"terminated":{"exitCode":0,"message":%q}}}]}}`, phase, message)
		env.Must(client.IgnoreNotFound(env.Client.Status().Patch(env.Context(), &pod, client.RawPatch(types.MergePatchType, []byte(patch)))))
	}
}

func TestSmokeTest(t *testing.T) {
	// Under nohup, the command would inherit that SIGHUP is ignored. A signal that has a handler is not inherited so.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	const figures = "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n" +
		"64k     1k      =1k      125m        0.11s   1191.56      55.00       0.02\n"
	accountDetail := regexp.MustCompile(awssim.Account + `|arn:|\bi-0|subnet-|sg-0|ip-10|us-east|` + sandbox.ClusterName)
	for _, test := range []struct {
		name, scenario, answer string
		args                   []string
		before                 func(*h.Env)
		meanwhile              func(*h.Env, *smokeTest)
		code, bought           int
		want                   []string
	}{
		{name: "no answer", code: 2, want: []string{"an hour together", "nothing was launched"}},
		{name: "no such class", args: []string{"--yes", "--class", "gpu"}, code: 2, want: []string{"there is no EFANodeClass gpu"}},
		{name: "success", answer: "Yes\r\n", meanwhile: func(env *h.Env, _ *smokeTest) { endPods(env, corev1.PodSucceeded, figures) }, bought: 2,
			want: []string{"in the one that was asked for", "attached [1 1], allocatable [1 1]", "1191.56 MB/s", "the instances are gone"}},
		{name: "the exchange fails", args: []string{"--yes"}, code: 1, bought: 2, want: []string{"fi_getinfo(): -61", "since a pod failed"},
			meanwhile: func(env *h.Env, _ *smokeTest) { endPods(env, corev1.PodFailed, "fi_getinfo(): -61") }},
		{name: "sold out", args: []string{"--yes", "--instance-type", h.P5, "--timeout", "30s"}, scenario: `capacity: [{instanceType: p5.48xlarge, count: 1}]`,
			code: 1, want: []string{"$110.08 an hour", "0 of 2 instances launched; EC2 answered InsufficientInstanceCapacity"}},
		{name: "no answer from the other pod", args: []string{"--yes"}, code: 1, bought: 2, want: []string{"since the other pod did not answer"},
			meanwhile: func(env *h.Env, _ *smokeTest) {
				endPods(env, corev1.PodFailed, "the other pod did not answer; a security group of the nodes must allow all traffic from itself and to itself")
			}},
		{name: "no image for the type", args: []string{"--yes", "--instance-type", "hpc7g.4xlarge"}, code: 2, want: []string{"name another with --image"}},
		{name: "a quota of no pods", args: []string{"--yes", "--timeout", "50s"}, code: 1, want: []string{"FailedCreate", "quota", "did not create its pods"},
			before: func(env *h.Env) { env.Kubectl("create", "quota", "none", "--hard=pods=0") }},
		{name: "a closed terminal", args: []string{"--yes"}, code: 1, bought: 2, want: []string{"the instances are gone"},
			meanwhile: func(env *h.Env, s *smokeTest) {
				env.WaitForInstances(2)
				env.Must(s.Process.Signal(syscall.SIGHUP))
			}},
		{name: "Ctrl-C", args: []string{"--yes"}, code: 1, bought: 2, want: []string{"since it was interrupted", "the instances are gone"},
			meanwhile: func(env *h.Env, s *smokeTest) {
				env.WaitForInstances(2)
				env.Must(s.Process.Signal(os.Interrupt))
			}},
	} {
		t.Run(test.name, func(t *testing.T) {
			env := suite.New(t, h.Options{Scenario: test.scenario})
			env.Kubectl("wait", "--for=condition=Ready", "efanodepool/default")
			env.Kubectl("label", "namespace", env.Namespace, "pod-security.kubernetes.io/enforce=restricted")
			if test.before != nil {
				test.before(env)
			}
			s := startSmokeTest(env, test.answer, test.args...)
			if test.meanwhile != nil {
				test.meanwhile(env, s)
			}
			got := s.wait()
			env.Must(errors.Join(got.shows(test.code, test.want...), leftNothing(env), h.Is("instances bought", env.Bought(), test.bought),
				h.Is("detail of the account in the report", accountDetail.FindString(got.stdout), "")))
		})
	}
}

func TestSmokeTestCleansUpAfterCtrlCInAPipeline(t *testing.T) {
	env := suite.New(t, h.Options{})
	env.Kubectl("wait", "--for=condition=Ready", "efanodepool/default")
	cmd := weftCommand(env, "smoke-test", "--namespace", env.Namespace, "--yes")
	reader, err := cmd.StderrPipe()
	env.Must(errors.Join(err, cmd.Start()))
	env.WaitForInstances(2)
	env.Must(errors.Join(reader.Close(), cmd.Process.Signal(os.Interrupt)))
	_ = cmd.Wait()
	env.Must(leftNothing(env))
}

func TestSmokeTestsNodesGoIfItIsKilled(t *testing.T) {
	env := suite.New(t, h.Options{})
	env.Kubectl("wait", "--for=condition=Ready", "efanodepool/default")
	s := startSmokeTest(env, "", "--yes", "--timeout", "1h")
	env.WaitForPods(2, corev1.PodRunning)
	env.Must(s.Process.Kill())
	s.wait()

	t.Log("the job's own deadline is brought forward, in place of waiting an hour")
	var jobs batchv1.JobList
	env.Must(env.Client.List(env.Context(), &jobs, client.InNamespace(env.Namespace)))
	job := &jobs.Items[0]
	env.Must(h.Is("its deadline", *job.Spec.ActiveDeadlineSeconds, 3600))
	env.Update(job, func() { job.Spec.ActiveDeadlineSeconds = new(int64(1)) })
	env.WaitUntilEmpty()
	env.Must(h.Is("instances bought", env.Bought(), 2))
}
