package smoketest

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/util/kube"
)

// obstacle names what keeps the job from running, unless it only needs time.
func obstacle(pods []*corev1.Pod, getsNoNodes bool) string {
	if len(pods) < nodes {
		return "the cluster did not create its pods"
	}
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			// The kubelet alternates between ErrImagePull and ImagePullBackOff.
			if waiting := status.State.Waiting; waiting != nil && strings.Contains(waiting.Reason, "Image") {
				return "a node could not pull the image"
			}
		}
	}
	if getsNoNodes {
		return "its job could get no nodes"
	}
	return ""
}

// noteObstacle stops the test at one that has lasted for a tenth of the timeout, and passes on the cluster's warnings.
func (t *test) noteObstacle(ctx context.Context, obstacle string) error {
	if obstacle != t.obstacle {
		t.obstacle, t.obstacleSince = obstacle, time.Now()
	}
	if obstacle == "" || time.Since(t.obstacleSince) < t.flags.timeout/10 {
		return nil
	}
	t.seen.stopped = obstacle
	warnings, err := kube.List[*corev1.Event](ctx, t.Client, &corev1.EventList{}, client.InNamespace(t.namespace), client.MatchingFields{"type": corev1.EventTypeWarning})
	var told []string
	for _, event := range slices.Backward(warnings) {
		if strings.HasPrefix(event.InvolvedObject.Name, t.name) && !slices.Contains(told, event.Reason) {
			told = append(told, event.Reason)
			t.say("%s: %s", event.Reason, event.Message)
		}
	}
	return err
}
