package smoketest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestOnlyAFailedPullIsAnObstacle(t *testing.T) {
	for reason, want := range map[string]bool{"ContainerCreating": false, "ErrImagePull": true, "ImagePullBackOff": true, "InvalidImageName": true} {
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
		}}}
		if got := obstacle([]*corev1.Pod{{}, pod}, false); strings.Contains(got, "pull") != want {
			t.Errorf("%s: got the obstacle %q", reason, got)
		}
	}
}
