# What Weft needs in an AWS account, for one EKS cluster that already exists.

data "aws_caller_identity" "current" {}

data "aws_partition" "current" {}

data "aws_region" "current" {}

data "aws_eks_cluster" "this" {
  name = var.cluster_name
}

locals {
  account_id = data.aws_caller_identity.current.account_id
  partition  = data.aws_partition.current.partition
  region     = data.aws_region.current.region

  # A cluster's name can be longer than a role's. The hash keeps two long names apart.
  short_cluster_name = length(var.cluster_name) <= 47 ? var.cluster_name : "${substr(var.cluster_name, 0, 38)}-${substr(sha256(var.cluster_name), 0, 8)}"
  name               = coalesce(var.name, "weft-${local.short_cluster_name}")
}
