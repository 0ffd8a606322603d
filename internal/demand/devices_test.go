package demand_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
)

const ofEFAs, ofGPUs = "deviceClassName: efa.networking.k8s.aws", "deviceClassName: gpu.nvidia.com"

type deviceCounts = map[corev1.ResourceName]int64

func templateOf(t *testing.T, devices string) demand.Devices {
	return demand.Devices{Templates: []*resourcev1.ResourceClaimTemplate{parse[resourcev1.ResourceClaimTemplate](t,
		"{metadata: {namespace: ml, name: t}, spec: {spec: {devices: {"+devices+"}}}}")}}
}

func fromTemplate(p *corev1.Pod) {
	spec("resourceClaims: [{name: net, resourceClaimTemplateName: t}]")(p)
}

func TestResourceClaimsBecomeRequests(t *testing.T) {
	const efa, gpu, root = model.ResourceDRAEFA, model.ResourceDRAGPU, "matchAttribute: resource.kubernetes.io/pcieRoot"
	three := fmt.Sprintf("requests: [{name: a, exactly: {%s}}, {name: b, exactly: {%s}}, {name: c, firstAvailable: [{name: x, %[2]s, count: 2}]}], ", ofGPUs, ofEFAs)
	group := func(gpus, efas int64) corev1.ResourceName { return model.Aligned{GPUs: gpus, EFAs: efas}.Resource() }
	for devices, want := range map[string]deviceCounts{
		"requests: [{exactly: {" + ofEFAs + "}}]":                                                   {efa: 1},
		"requests: [{exactly: {" + ofEFAs + ", count: 4}}]":                                         {efa: 4},
		"requests: [{exactly: {" + ofEFAs + ", allocationMode: All}}]":                              {efa: 1},
		"requests: [{firstAvailable: [{" + ofGPUs + "}, {" + ofEFAs + ", count: 2}]}]":              {efa: 2},
		"requests: [{exactly: {" + ofGPUs + "}}]":                                                   nil,
		three + "constraints: [{requests: [a, b], " + root + "}]":                                   {gpu: 1, efa: 3, group(1, 1): 1},
		three + "constraints: [{requests: [a], " + root + "}, {requests: [c/x], " + root + "}]":     {gpu: 1, efa: 3, group(0, 2): 1},
		three + "constraints: [{requests: [a, b], " + root + "}, {requests: [c, a], " + root + "}]": {gpu: 1, efa: 3, group(1, 3): 1},
	} {
		in := demand.Input{Pods: pods(pod("a", spec("containers: [{name: c}]"), fromTemplate)), Devices: templateOf(t, devices)}
		checkMemo(t, in)
		var got deviceCounts
		for _, set := range demand.Build(in).Loose {
			got = deviceCounts{}
			for name, count := range set.Requests {
				got[name] = count.Value()
			}
			if set.Problem != "" {
				t.Errorf("%s: %s", devices, set.Problem)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", devices, diff)
		}
	}
}

func TestAGuardDoesNotHideAnUnknownAttribute(t *testing.T) {
	for expression, refused := range map[string]bool{
		`GPU.index == 0`:                                                true,
		`GPU.?index.orValue(0) == 0`:                                    true,
		`GPU[?"uuid"].orValue("") != "GPU-1"`:                           true,
		`GPU[?("uu" + "id")].orValue("") != "GPU-1"`:                    true,
		`!has(GPU.index) || GPU.index == 0`:                             true,
		`!("index" in GPU) || GPU.index == 0`:                           true,
		`cel.bind(g, GPU, g.?index.orValue(0) == 0)`:                    true,
		`device.attributes[?"gpu.nvidia.com"].index.orValue(0) == 0`:    true,
		`device.attributes[?"gpu.nvidia.com"]["index"].orValue(0) == 0`: true,
		`!has(device.capacity["gpu.nvidia.com"].multiprocessors)`:       true,
		`!("resource.kubernetes.io" in device.attributes)`:              true,
		`!GPU.exists(name, name == "uuid")`:                             true,
		`["gpu", "mig"].exists(kind, kind == GPU.type)`:                 false,
		`has(device.capacity["gpu.nvidia.com"].memory)`:                 false,
		`GPU.?productName.orValue("").contains("H100")`:                 false,
		`"gpu.nvidia.com" in device.attributes && "type" in GPU`:        false,
		`GPU.type in ["gpu"] && GPU.type in {"gpu": true}`:              false,
		`GPU.type == "gpu" || GPU.profile == "1g.10gb"`:                 false,
	} {
		selector := fmt.Sprintf("selectors: [{cel: {expression: %q}}]", strings.NewReplacer("GPU-", "GPU-", "GPU", `device.attributes["gpu.nvidia.com"]`).Replace(expression))
		in := demand.Input{Pods: pods(pod("a", small, fromTemplate)), Devices: templateOf(t, "requests: [{exactly: {"+ofEFAs+"}}, {exactly: {"+ofGPUs+", "+selector+"}}]")}
		if got := demand.Build(in).Loose[0].Problem; (got != "") != refused || refused && !strings.Contains(got, "cannot predict") {
			t.Errorf("%s: got the problem %q, want it refused: %t", expression, got, refused)
		}
	}
}

func TestAlternativeGPUsAreAllowedAndPreferredInOrder(t *testing.T) {
	gpus := func(name, product string, count int) string {
		return fmt.Sprintf(`{name: %s, %s, count: %d, selectors: [{cel: {expression: 'device.attributes["gpu.nvidia.com"].productName.contains("%s")'}}]}, `, name, ofGPUs, count, product)
	}
	h200, h100 := gpus("a", "H200", 8), gpus("b", "H100", 8)
	typo := strings.Replace(gpus("t", "H200", 8), "productName", "product", 1)
	for name, c := range map[string]struct{ alternatives, constraints, want string }{
		"H200, else H100":             {h200 + h100, "", "[p5e p5en p5] 1:[p5e p5en]"},
		"H200, else any":              {h200 + "{name: b, count: 8, " + ofGPUs + "}", "", "1:[p5e p5en]"},
		"a GPU that EC2 lacks":        {gpus("a", "RTX 4090", 8) + h100, "", "[p5]"},
		"only such GPUs":              {gpus("a", "RTX 4090", 8) + gpus("b", "RTX 5090", 8), "", "refused"},
		"a selector that fails first": {typo + h100, "", "refused"},
		"one that fails in between":   {h200 + typo + h100, "", "[p5e p5en]"},
		"another count":               {h200 + gpus("b", "H100", 4), "", "[p5e p5en]"},
		"a constraint on only one":    {h200 + h100, "{requests: [g/b], matchAttribute: dra.net/numaNode}", "[p5e p5en]"},
	} {
		devices := templateOf(t, "requests: [{name: e, exactly: {"+ofEFAs+"}}, {name: g, firstAvailable: ["+c.alternatives+"]}], constraints: ["+c.constraints+"]")
		in := demand.Input{Pods: pods(pod("a", small, fromTemplate)), Devices: devices}
		checkMemo(t, in)
		set := demand.Build(in).Loose[0]
		var got []string
		affinity := lo.FromPtr(lo.FromPtr(set.Affinity).NodeAffinity)
		for _, term := range lo.FromPtr(affinity.RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms {
			got = append(got, fmt.Sprint(term.MatchExpressions[0].Values))
		}
		for _, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
			got = append(got, fmt.Sprint(term.Weight, ":", term.Preference.MatchExpressions[0].Values))
		}
		if set.Problem != "" {
			got = append(got, "refused")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

// Claims store the key, so a job that is booting during an upgrade would otherwise lose its place.
func TestTheKeyOfAClaimForAllEFAsIsPinned(t *testing.T) {
	in := demand.Input{Pods: pods(pod("a", small, fromTemplate)), Devices: templateOf(t, "requests: [{exactly: {"+ofEFAs+", allocationMode: All}}]")}
	if got, want := demand.Build(in).Loose[0].Key, "nz7rk5eel2hbzqyxcbr5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatBoundPodsHold(t *testing.T) {
	devices := templateOf(t, "requests: [{name: efa, exactly: {"+ofEFAs+", count: 4}}, {name: watch, exactly: {"+ofGPUs+", allocationMode: All, adminAccess: true}}]")
	devices.Claims = []*resourcev1.ResourceClaim{parse[resourcev1.ResourceClaim](t, `{metadata: {namespace: ml, name: shared},
		spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: many, `+ofGPUs+`, count: 4}, {name: one, `+ofGPUs+`}]}]}},
		status: {allocation: {devices: {results: [{request: gpu/one, driver: gpu.nvidia.com, pool: m, device: gpu-3}]}}}}`)}
	shares := spec("resourceClaims: [{name: gpu, resourceClaimName: shared}]")
	got := demand.Build(demand.Input{Devices: devices, Pods: pods(
		pod("a", fromTemplate, on("node")), pod("b", fromTemplate, on("node"), terminating), pod("ended", fromTemplate, on("node"), failed), pod("waits", fromTemplate),
		pod("c", shares, on("m")), pod("d", shares, on("m")),
	)}).Held
	if diff := cmp.Diff(map[string]*demand.Held{
		"node": {Counts: deviceCounts{model.ResourceDRAEFA: 8}, Devices: map[health.DeviceID]bool{}},
		"m":    {Counts: deviceCounts{model.ResourceDRAGPU: 1}, Devices: map[health.DeviceID]bool{{Driver: "gpu.nvidia.com", Pool: "m", Name: "gpu-3"}: true}},
	}, got); diff != "" {
		t.Error(diff)
	}
}
