# A host name of 64 characters, one more than a label may have
# shellcheck shell=sh

long=k8s-production-control-plane-01.datacenter-east.corporation.test
echo "10.0.2.15 $long" >>/etc/hosts
hostname "$long"
