package smoketest

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const (
	nodes = 2
	// marker is the key of the label on all that the test makes, and of the taint that keeps other pods from its pool.
	marker = "smoke-test.weft.sh/run"
	// idleAfter leaves time to look at the nodes of a job that ends at once.
	idleAfter = "10s"
)

// exchange has the second pod send to the first, with the data checked. The first may still be pulling its image.
// fi_pingpong fails if libfabric finds no EFA, since the provider is named. It waits for ever if its packets are dropped.
const exchange = `export PATH="/opt/amazon/efa/bin:$PATH" FI_EFA_USE_HUGE_PAGE=0
log=/dev/termination-log
set -- fi_pingpong -p efa -e rdm -c -I 1000 -S 65536
case $POD_IP in *:*) set -- "$@" -6 ;; esac
if [ "$JOB_COMPLETION_INDEX" = 0 ]; then exec "$@" >$log 2>&1; fi
tries=0
until timeout 60 "$@" "$SERVER" >$log 2>&1; do
  if [ $? = 124 ]; then echo "` + noAnswer + `" >>$log; exit 1; fi
  tries=$((tries + 1))
  [ "$tries" -lt 60 ] || exit 1
  sleep 5
done
`

const noAnswer = "the other pod did not answer; a security group of the nodes must allow all traffic from itself and to itself"

func (t *test) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.namespace, Name: t.name, Labels: map[string]string{marker: t.name}}
}

// pool allows any type if none is given.
func (t *test) pool(instanceType string) *v1beta1.EFANodePool {
	only := func(key, value string) v1beta1.Requirement {
		return v1beta1.Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
	}
	pool := &v1beta1.EFANodePool{ObjectMeta: t.meta()}
	pool.Namespace = ""
	spec := &pool.Spec
	spec.NodeClassRef.Name, spec.Limits.Nodes = t.flags.class, new(int32(nodes))
	spec.Gang.PlacementGroup, spec.Disruption.IdleAfter = v1beta1.PlacementGroupRequired, idleAfter
	spec.Taints = []v1beta1.Taint{{Key: marker, Effect: corev1.TaintEffectNoSchedule}}
	spec.Requirements = []v1beta1.Requirement{only(v1beta1.LabelCapacityType, string(v1beta1.CapacityOnDemand))}
	if instanceType != "" {
		spec.Requirements = append(spec.Requirements, only(corev1.LabelInstanceTypeStable, instanceType))
	}
	return pool
}

// job ends by its deadline, and is then deleted, whatever becomes of this process.
func (t *test) job(efas int) *batchv1.Job {
	labels := t.meta().Labels
	return &batchv1.Job{ObjectMeta: t.meta(), Spec: batchv1.JobSpec{
		CompletionMode: new(batchv1.IndexedCompletion), Completions: new(int32(nodes)), Parallelism: new(int32(nodes)), BackoffLimit: new(int32(0)),
		ActiveDeadlineSeconds: new(int64(t.flags.timeout / time.Second)), TTLSecondsAfterFinished: new(int32(300)),
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever, Subdomain: t.name, TerminationGracePeriodSeconds: new(int64(1)), AutomountServiceAccountToken: new(false),
			NodeSelector: map[string]string{v1beta1.LabelPool: t.name},
			Tolerations:  []corev1.Toleration{{Key: marker, Operator: corev1.TolerationOpExists}},
			Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: labels}},
			}}},
			Containers: []corev1.Container{{
				Name: "exchange", Image: t.flags.image, Command: []string{"sh", "-c", exchange},
				Env: []corev1.EnvVar{
					{Name: "SERVER", Value: t.name + "-0." + t.name},
					{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}},
				},
				// This is what Pod Security's restricted level asks for.
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot: new(true), RunAsUser: new(int64(65534)), AllowPrivilegeEscalation: new(false),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{
					v1beta1.ResourceEFA: *resource.NewQuantity(int64(efas), resource.DecimalSI),
					corev1.ResourceCPU:  resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("2Gi"),
				}},
			}},
		}},
	}}
}

// service gives the pods names in DNS, and goes with the job.
func (t *test) service(job *batchv1.Job) *corev1.Service {
	service := &corev1.Service{ObjectMeta: t.meta(), Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone, Selector: t.meta().Labels, PublishNotReadyAddresses: true,
	}}
	service.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job.Name, UID: job.UID}}
	return service
}
