"""From a sentence to a plan. Start at `router.py`.

The code here belongs to no language. What is particular to one is data, in a folder such as `en`.
"""
