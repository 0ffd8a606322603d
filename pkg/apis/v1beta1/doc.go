// Package v1beta1 holds Weft's Kubernetes objects, and the labels, taints and annotations that it reads and writes.
//
// +kubebuilder:object:generate=true
// +groupName=weft.sh
package v1beta1
