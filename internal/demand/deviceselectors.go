package demand

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/lru"

	"github.com/weft-efa/weft/internal/catalog/data"
	"github.com/weft-efa/weft/internal/node/model"
)

// selectedFamilies runs a request's selectors on the devices that new nodes will publish. It returns the instance
// families whose GPUs they leave, or nil if they rule none out. Those of a declared class are taken on trust.
// unmatched says why they match nothing, and problem why their outcome is not known.
func selectedFamilies(r *deviceRequest) (families []string, unmatched, problem string) {
	if len(r.Selectors) == 0 || !model.BuiltInClass(r.DeviceClassName) {
		return nil, "", ""
	}
	var left []string
	for i, selector := range r.Selectors {
		result := evaluate(r.DeviceClassName, lo.FromPtr(selector.CEL).Expression)
		if result.problem != "" {
			return nil, "", result.problem
		}
		if i == 0 {
			left = result.matches
		}
		left = lo.Filter(left, func(name string, _ int) bool { return lo.Contains(result.matches, name) })
	}
	switch {
	case len(left) == 0 && r.DeviceClassName == model.ClassGPU:
		products := lo.Uniq(lo.Map(data.GPUs(), func(gpu data.GPU, _ int) string { return gpu.Product }))
		return nil, "has selectors that match none of the GPUs that Weft knows: " + strings.Join(products, ", "), ""
	case len(left) == 0:
		return nil, fmt.Sprintf("has selectors that match no device of the class %s", r.DeviceClassName), ""
	case r.DeviceClassName != model.ClassGPU || len(left) == len(data.GPUs()):
		return nil, "", ""
	}
	return left, "", ""
}

// selection is the outcome of one selector: the names of the expected devices that it matches, or why it has none.
type selection struct {
	matches []string
	problem string
}

// selections saves compiling and running each selector for each pod in each round. They depend on nothing else.
var selections = lru.New(1024)

func evaluate(class, expression string) selection {
	key := [2]string{class, expression}
	if known, ok := selections.Get(key); ok {
		return known.(selection)
	}
	result := runSelector(class, expression)
	selections.Add(key, result)
	return result
}

func runSelector(class, expression string) (result selection) {
	if len(expression) > resourcev1.CELSelectorExpressionMaxLength {
		return selection{problem: "has a selector that is longer than Kubernetes allows"}
	}
	compiled := cel.GetCompiler(cel.Features{EnableConsumableCapacity: true}).CompileCELExpression(expression, cel.Options{DisableCostEstimation: true})
	if compiled.Error != nil {
		summary, _, _ := strings.Cut(compiled.Error.Detail, "\n")
		return selection{problem: fmt.Sprintf("has a selector that is not valid: %.200q", summary)}
	}
	devices, known := expectedDevices(class)
	unpredictable := func(why string) selection {
		return selection{problem: fmt.Sprintf("has a selector whose outcome Weft cannot predict for a new node (%.200q); select only by %s", why, known)}
	}
	// The expected devices lack much that real ones have, so a guard would take the wrong branch.
	for _, key := range guardedKeys(compiled) {
		if name := resourcev1.QualifiedName(key); key != devices[0].Driver && !lo.HasKey(devices[0].Attributes, name) && !lo.HasKey(devices[0].Capacity, name) {
			return unpredictable("it tests for " + key)
		}
	}
	for _, device := range devices {
		// The library bounds the cost of an expression, so it needs no deadline.
		matches, _, err := compiled.DeviceMatches(context.Background(), device.Device)
		if err != nil {
			return unpredictable(err.Error())
		}
		if matches {
			result.matches = append(result.matches, device.name)
		}
	}
	return result
}

// expectedDevice is what is known of a device before its node exists. A GPU is named after its instance family.
type expectedDevice struct {
	cel.Device
	name string
}

type attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute

func textAttribute(value string) resourcev1.DeviceAttribute {
	return resourcev1.DeviceAttribute{StringValue: &value}
}

// expectedDevices returns the kinds of device in a built-in class, and the words for what is known of them.
func expectedDevices(class string) (devices []expectedDevice, known string) {
	switch class {
	case model.ClassEFA:
		return []expectedDevice{{Device: cel.Device{Driver: model.DriverEFA, Attributes: attributes{
			"pciDevice": textAttribute(model.EFAProduct), "pciVendor": textAttribute("Amazon.com, Inc."), "rdma": {BoolValue: new(true)},
		}}}}, "driver, pciDevice, pciVendor or rdma"
	case model.ClassChannel:
		return []expectedDevice{{Device: cel.Device{Driver: model.DriverChannel, Attributes: attributes{
			"type": textAttribute("channel"), "id": {IntValue: new(int64(0))},
		}}}}, "driver, type or id"
	}
	for _, gpu := range data.GPUs() {
		devices = append(devices, expectedDevice{name: gpu.Family, Device: cel.Device{
			Driver: model.DriverGPU,
			Attributes: attributes{
				"type": textAttribute("gpu"), "productName": textAttribute(gpu.Product), "brand": textAttribute(gpu.Brand),
				"architecture": textAttribute(gpu.Architecture), "cudaComputeCapability": {VersionValue: &gpu.Capability},
			},
			Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: *resource.NewQuantity(gpu.MemoryMiB<<20, resource.BinarySI)}},
		}})
	}
	return devices, "driver, type, productName, brand, architecture, cudaComputeCapability or memory"
}
