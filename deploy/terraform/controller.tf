locals {
  irsa   = var.identity == "IRSA"
  issuer = local.irsa ? trimprefix(data.aws_eks_cluster.this.identity[0].oidc[0].issuer, "https://") : ""

  trust = {
    PodIdentity = {
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Condition = {
        StringEquals = {
          "aws:RequestTag/eks-cluster-arn"            = data.aws_eks_cluster.this.arn
          "aws:RequestTag/kubernetes-namespace"       = var.namespace
          "aws:RequestTag/kubernetes-service-account" = var.service_account
        }
      }
    }
    IRSA = {
      Effect    = "Allow"
      Principal = { Federated = "arn:${local.partition}:iam::${local.account_id}:oidc-provider/${local.issuer}" }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = {
        StringEquals = {
          "${local.issuer}:aud" = "sts.amazonaws.com"
          "${local.issuer}:sub" = "system:serviceaccount:${var.namespace}:${var.service_account}"
        }
      }
    }
  }
}

resource "aws_iam_role" "controller" {
  name                 = "${local.name}-controller"
  description          = "Weft's controller in cluster ${var.cluster_name}"
  assume_role_policy   = jsonencode({ Version = "2012-10-17", Statement = [local.trust[var.identity]] })
  permissions_boundary = var.permissions_boundary_arn
  tags                 = var.tags
}

resource "aws_iam_role_policy" "controller" {
  name = "weft"
  role = aws_iam_role.controller.name
  policy = templatefile("${path.module}/../iam/${var.observe_only ? "observer" : "controller"}-policy.json", {
    cluster_name  = var.cluster_name
    partition     = local.partition
    region        = local.region
    account_id    = local.account_id
    node_role_arn = aws_iam_role.node.arn
    queue_arn     = aws_sqs_queue.interruptions.arn
  })

  lifecycle {
    precondition {
      condition     = length(flatten(data.aws_instances.launched[*].ids)) == 0
      error_message = "Weft has instances, and with observe_only it could not terminate them. Turn it on once they are gone."
    }
  }
}

data "aws_instances" "launched" {
  count = var.observe_only ? 1 : 0

  instance_tags        = { "weft.sh/cluster" = var.cluster_name }
  instance_state_names = ["pending", "running", "stopping", "stopped"]
}

resource "aws_eks_pod_identity_association" "controller" {
  count = local.irsa ? 0 : 1

  cluster_name    = var.cluster_name
  namespace       = var.namespace
  service_account = var.service_account
  role_arn        = aws_iam_role.controller.arn
  tags            = var.tags
}
