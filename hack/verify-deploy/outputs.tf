# The chart's values, from each install.

output "terraform_pod_identity" {
  value = module.weft["PodIdentity"].helm_values
}

output "terraform_irsa" {
  value = module.weft["IRSA"].helm_values
}

output "cloudformation_pod_identity" {
  value = aws_cloudformation_stack.weft["PodIdentity"].outputs.HelmValues
}

output "cloudformation_irsa" {
  value = aws_cloudformation_stack.weft["IRSA"].outputs.HelmValues
}
