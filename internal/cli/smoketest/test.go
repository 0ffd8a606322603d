package smoketest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/cli/account"
	"github.com/weft-efa/weft/internal/cli/live"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/internal/util/version"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const (
	pollInterval = 500 * time.Millisecond
	// cleanUpPatience outlasts the shutdown of a large instance.
	cleanUpPatience = 20 * time.Minute
)

// test is one run. All that it makes has its name.
type test struct {
	*account.Session
	flags           *flags
	namespace, name string
	progress        io.Writer

	types  []*catalog.InstanceType
	launch *planner.Launch
	seen   evidence
	// obstacle is what the job waits for, if that will not pass by itself, and obstacleSince when it began to.
	obstacle      string
	obstacleSince time.Time
}

func newTest(session *account.Session, f *flags, namespace string, progress io.Writer) *test {
	return &test{Session: session, flags: f, namespace: namespace, name: "weft-smoke-test-" + rand.String(5), progress: progress}
}

func (t *test) run(ctx context.Context) *report {
	t.seen = evidence{efas: t.launch.Model.EFAs, launches: map[string]*v1beta1.EFALaunch{}, instances: map[string]instance.Instance{}, nodes: map[string]*corev1.Node{}}
	started := time.Now()
	if err := t.create(ctx); err != nil {
		t.say("Cannot create the test's pool and job: %v", err)
		t.seen.stopped = "its pool or job could not be created"
	} else {
		t.follow(ctx)
	}
	t.say("Cleaning up. If you stop this, Weft still removes the nodes.")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer cancel()
	if err := t.cleanUp(ctx); err != nil {
		t.say("Not all is gone: %v. Run: kubectl delete efanodepool %s; kubectl delete job --namespace %s %[2]s", err, t.name, t.namespace)
	} else {
		t.seen.cleanedUp = true
	}
	return &report{
		Weft: version.String(), Kubernetes: t.Account.EKS.Version, InstanceType: t.launch.Model.Type.Name, Seconds: int(time.Since(started).Seconds()),
		Checks: t.seen.checks(), Assumptions: t.seen.assumptions(t.Settings.Region, t.types),
	}
}

func (t *test) create(ctx context.Context) error {
	job := t.job(t.launch.Model.EFAs)
	if err := t.Client.Create(ctx, t.pool(t.launch.Model.Type.Name)); err != nil {
		return err
	}
	if err := t.Client.Create(ctx, job); err != nil {
		return err
	}
	t.say("Created the pool and the job %s.", t.name)
	return t.Client.Create(ctx, t.service(job))
}

// follow gathers evidence until the job has ended, or will not. A read that fails is tried again.
func (t *test) follow(ctx context.Context) {
	var lastError string
	err := wait.PollUntilContextTimeout(ctx, pollInterval, t.flags.timeout, true, func(ctx context.Context) (bool, error) {
		if err := t.look(ctx); err != nil && ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			t.say("Cannot read how the test stands, and will try again: %v", err)
		}
		return t.seen.stopped != "" || t.seen.complete(), nil
	})
	switch {
	case ctx.Err() != nil:
		t.seen.stopped = "it was interrupted"
	case err != nil:
		t.seen.stopped = "it timed out"
	}
}

func (t *test) look(ctx context.Context) error {
	seen := &t.seen
	launches, launchErr := kube.List[*v1beta1.EFALaunch](ctx, t.Client, &v1beta1.EFALaunchList{})
	for _, launch := range launches {
		if launch.Spec.Pool == t.name {
			seen.launches[launch.Name] = launch
		}
	}
	pods, err := kube.List[*corev1.Pod](ctx, t.Client, &corev1.PodList{}, client.InNamespace(t.namespace), client.MatchingLabels{marker: t.name})
	if err != nil {
		return err
	}
	if len(pods) >= len(seen.pods) {
		seen.pods = pods
	}
	stuck, recordErr := t.lookAtRecord(ctx)
	problems := []error{launchErr, recordErr, t.noteObstacle(ctx, obstacle(pods, stuck))}
	for _, pod := range pods {
		if name := pod.Spec.NodeName; name != "" && seen.nodes[name] == nil {
			problems = append(problems, t.lookAtNode(ctx, name))
		}
		if pod.Status.Phase == corev1.PodFailed && seen.stopped == "" {
			if seen.stopped = "a pod failed"; strings.Contains(output(pod), noAnswer) {
				seen.stopped = noAnswer
			}
			t.say("Pod %s failed: %s%s", pod.Name, pod.Status.Message, output(pod))
		}
	}
	return errors.Join(problems...)
}

// lookAtNode asks EC2 itself about a pod's node, so that no check rests on what Weft recorded.
func (t *test) lookAtNode(ctx context.Context, name string) error {
	node := &corev1.Node{}
	if err := t.Client.Get(ctx, client.ObjectKey{Name: name}, node); err != nil {
		return err
	}
	launched, err := t.Account.Instances.ForLaunch(ctx, node.Labels[v1beta1.LabelLaunch])
	if err != nil {
		return err
	}
	if found, ok := lo.Find(launched, func(i instance.Instance) bool { return i.Names(name) }); ok {
		t.seen.nodes[name], t.seen.instances[name] = node, found
	}
	return nil
}

// lookAtRecord passes on what the controller says, and reports whether the job needs a person to get its nodes.
func (t *test) lookAtRecord(ctx context.Context) (stuck bool, err error) {
	records, err := kube.List[*v1beta1.EFAWorkload](ctx, t.Client, &v1beta1.EFAWorkloadList{}, client.InNamespace(t.namespace))
	record, found := lo.Find(records, func(r *v1beta1.EFAWorkload) bool { return r.Spec.Owner != nil && r.Spec.Owner.Name == t.name })
	if !found {
		return false, err
	}
	status := &record.Status
	if status.Reason != "" && status.Reason != t.seen.reason {
		t.seen.reason = status.Reason
		t.say("%s: %s", status.Reason, status.Message)
	}
	return status.Phase == v1beta1.WorkloadPaused || status.Phase == v1beta1.WorkloadWaiting && live.Stuck(status.Reason), nil
}

// cleanUp deletes the job and the pool, and waits until Weft has let the pool go and EC2 has none of its instances.
func (t *test) cleanUp(ctx context.Context) error {
	pool := t.pool("")
	var last error
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		gone := true
		last = nil
		// The pool goes first, so that it is deleted whatever is refused for the rest.
		for _, object := range []client.Object{pool, &batchv1.Job{ObjectMeta: t.meta()}, &corev1.Service{ObjectMeta: t.meta()}} {
			err := t.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
			gone, last = gone && apierrors.IsNotFound(err), errors.Join(last, client.IgnoreNotFound(err))
		}
		if !gone {
			return false, lo.Ternary(kube.Refused(last), last, nil)
		}
		var all []instance.Instance
		if all, last = t.Account.Instances.List(ctx); last == nil &&
			slices.ContainsFunc(all, func(i instance.Instance) bool { return i.Tags[v1beta1.TagPool] == t.name && !i.Terminated() }) {
			last = fmt.Errorf("EC2 still has an instance with the tag %s=%s", v1beta1.TagPool, t.name)
		}
		return last == nil, nil
	})
	if err != nil && last != nil {
		return last
	}
	return err
}
